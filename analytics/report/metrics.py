"""The names and meanings of a model's scores, for a reader who has not met them."""

import re
from collections.abc import Collection, Iterable

SCORES = {
    "auroc": ("AUROC", "how often a case with the outcome or code outranks one without; 0.50 is chance"),
    "average_precision": ("Average precision", "how well the outcomes come first; chance is their share"),
    "aps": ("Average precision", "how well the codes that did occur are ranked first; 1 is best"),
    "brier": ("Brier score", "the mean squared error of the probability; 0 is best"),
    "observed_expected": ("Observed over predicted", "1 is right; over 1, the probabilities are too low"),
    "calibration_slope": ("Calibration slope", "1 is right; under 1, the probabilities are too extreme"),
    "prevalence": ("Share with the outcome", "among the predictions"),
    "auroc_gain": ("The model’s gain in AUROC", "over each simple alternative, on the same patients"),
    "recall_at": ("Recall in the top", "the share of the next visit’s codes found there"),
    "f1": ("F1", "one score for finding what is there without false alarms; 1 is best"),
    "precision": ("Precision", "the share of what it found that was right"),
    "recall": ("Recall", "the share of what was there that it found"),
    "accuracy": ("Accuracy", "the share of documents labelled rightly"),
    "official_f1": ("Official F1", "the corpus’s own, more lenient scoring"),
    "overlapping_f1": ("Overlap F1", "counts a span that merely overlaps the right one"),
}
_RIVALS = {
    "baseline": "Guessing the commonest",
    "age_sex": "Age and sex",
    "code_counts": "With counts of codes",
}
BASELINES = {
    "count": "Plain count",
    "pmi": "Adjusted count",
    "uniform": "Equal attention",
    "untrained": "Untrained model",
}
"""The ways to weigh links without the trained model."""
_TERMS = {
    "auroc": "AUROC is how often a patient with the outcome outranks one without: 1 is perfect, and 0.50 a coin toss.",
    "average precision": "Average precision is 1 if the diagnoses that did follow are always ranked first.",
    "f1": "F1 is 1 if all that is there is found, with no false alarm.",
    "tie": "A tie is a difference that chance could explain.",
    "attention": "Attention is the weight that the model gives each item of a record as it reads another.",
}


def explained(text: str) -> list[str]:
    """The meaning of each term in `text`."""
    return [meaning for term, meaning in _TERMS.items() if re.search(rf"\b{term}\b", text, re.IGNORECASE)]


def rivals(metrics: Collection[str]) -> dict[str, str]:
    """The simple alternatives among `metrics`: how their metrics are named, and the heading of their column."""
    return {
        f"{key}_%s": f"#{name}" for key, name in _RIVALS.items() if any(x.startswith(key) for x in metrics)
    }


def described(metrics: Iterable[str]) -> list[dict[str, str]]:
    """Each of the main scores among `metrics`, with its name and meaning. `model_scores` has the others."""
    own = {re.sub(f"^({'|'.join(_RIVALS)})_", "", metric) for metric in metrics}
    return [
        {"metric": metric, "title": name + metric.removeprefix(key).replace("_", " "), "meaning": meaning}
        for key, (name, meaning) in SCORES.items()
        for metric in sorted(own, key=lambda metric: (len(metric), metric))  # the top 2 before the top 10
        if re.fullmatch(rf"{key}(_\d+)?", metric)
    ]
