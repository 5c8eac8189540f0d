"""The names and meanings of a model's scores, for a reader who has not met them."""

from collections.abc import Iterable

_SCORES = {
    "aps": ("Average precision", "how well the codes that did occur are ranked first"),
    "auroc": ("AUROC", "how often a code that occurred outranks one that did not"),
    "recall_at": ("Recall in the top", "the share of the next visit’s codes found there"),
    "f1": ("F1", "precision and recall in one figure"),
    "precision": ("Precision", "the share of what it found that was right"),
    "recall": ("Recall", "the share of what was there that it found"),
    "accuracy": ("Accuracy", "the share of documents labelled rightly"),
    "official_f1": ("Official F1", "the corpus’s own, more lenient scoring"),
    "overlapping_f1": ("Overlap F1", "counts a span that merely overlaps the right one"),
}


def described(metrics: Iterable[str]) -> list[tuple[str, str, str]]:
    """Each of the main scores among `metrics`, with its name and meaning. `model_scores` has the others."""
    metrics = sorted(metrics, key=lambda metric: (len(metric), metric))  # the top 2 before the top 10
    return [
        (metric, f"{name} {metric.removeprefix(key).lstrip('_')}".strip(), meaning)
        for key, (name, meaning) in _SCORES.items()
        for metric in metrics
        if metric.rstrip("_0123456789") == key or metric == key
    ]
