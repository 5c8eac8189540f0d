"""The allow-lists for free text: cautions in fixed words, and the settings that hold no path or address."""

import json
import re
from collections.abc import Iterable, Iterator

_UNIT = {"kind": "dataset, model, audit, ablation or comparison.", "name": "Its name in the study."}

OWN_TABLES: dict[str, tuple[str, dict[str, str]]] = {
    "cautions": (
        "One thing to know before trusting a result, in fixed words.",
        _UNIT | {"topic": "A fixed key for the kind of caution.", "message": "The caution in words."},
    ),
    "settings": (
        "One setting behind a result. Paths, addresses and queries are left out.",
        _UNIT | {"key": "The setting's name.", "value": "Its value; a list has commas between."},
    ),
    "held_back": (
        "One part of the study whose newest figures are not here.",
        _UNIT | {"shown": "What stands in their place: `earlier figures` or `nothing`.", "reason": "Why."},
    ),
}
"""The disclosed tables that no view defines: what a row means, and each column."""

# A stored message may quote a count or a code, so only its topic leaves. `{}` is what follows a topic after a
# space: always a name from the study.
CAUTIONS: dict[str, str] = {
    "untidy_source": "Some rows of the source were left out or kept as they were written.",
    "similar labels": "Some labels differ only in spelling, and count as different.",
    "shared pathways": "Some pathways have documents both in train and in dev or test, which flatters the scores.",
    "small_training_set": "The training set is too small to learn from. Treat scores and attention as noise.",
    "no_ages": "The data has no ages, so every visit has the same unknown-age token.",
    "below_baseline": "The model does not beat guessing by frequency.",
    "unknown_codes": "Many of the dataset's codes are not among the model's labels.",
    "idle module": "One module is almost never active ({}), so its ablation figures rest on few cases.",
    "unmatched gazetteer": "Gazetteer `{}` matches nothing in the training texts.",
    "unseen labels,": "Some scored documents have a label that the model with {} never saw in training.",
    "earlier data,": "The model with {} was trained on an earlier version of the data.",
    "small_cohort": "Few pathways have a correct sequence, so the figures rest on few observations.",
    "not_held_out": "The cohort may hold pathways that the model was trained or tuned on.",
    "truncated": "The model's length limit cut some sequences.",
    "no_untrained": "There is no untrained baseline for this model.",
    "unused_layer": "Token-to-token attention in the audited layer cannot affect the prediction.",
    "empty_graph": "G is empty: no pair of tokens passed the pathway filter. It needs a larger cohort.",
    "empty_subgraph": "G′ is empty: no important token has an edge to another token in G.",
    "unmatched": "Some codes of the expert `{}` match no token that passed the pathway filter.",
    "contradiction": "The expert `{}` calls some pairs both related and unrelated. They count as related.",
    "hubs": "Doubt the verdict `above chance` for the expert `{}`: hubs and co-occurrence could explain it.",
    "resampled": "The intervals come from a sample of the pathways, so they are wider than they need be.",
    "nothing_shared": "The two audits have no edge in common.",
}

# The very presence of these would tell none from a few, or what is odd about a newly added patient.
MERGED: dict[str, str | None] = {
    "absent_targets": None,
    "empty_cohort": "small_cohort",
    "rejected rows": "untidy_source",
    "rows_rejected": "untidy_source",
    "rows_without_a_code": "untidy_source",
    "diagnoses_unmapped": "untidy_source",
    "patients_with_several_birth_dates": "untidy_source",
}

UNLISTED = "The warehouse's view `cautions` has a further caution, which may quote the data."

TEXT_SETTINGS = {
    "kind", "format", "model", "dataset", "split", "splits", "codes", "preset", "targets", "incident", "related",
    "lenses", "precision", "unit", "task", "audits", "aggregate",
}  # fmt: skip
"""Numbers and switches leave under any key, text only under these."""


def reworded(stored: Iterable[str]) -> list[tuple[str, str]]:
    """The topic and fixed message of each of the `stored` topics."""
    found = set()
    for topic in filter(None, (MERGED.get(topic, topic) for topic in stored)):
        known = max((key for key in CAUTIONS if f"{topic} ".startswith(f"{key} ")), key=len, default=None)
        if known is None:
            found.add(("other", UNLISTED))
        else:
            found.add((topic, CAUTIONS[known].format(topic.removeprefix(known).strip())))
    return sorted(found)


def settings(configs: Iterable[str]) -> list[tuple[str, str]]:
    """The keys and values that may leave, of stages' settings in JSON."""
    return sorted({pair for config in configs for pair in _leaves("", json.loads(config))})


def _leaves(key: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            if re.fullmatch(r"\w+", name):
                yield from _leaves(f"{key}.{name}" if key else name, inner)
        return
    items = value if isinstance(value, list) else [value]
    allowed = (str, int, float) if key.rpartition(".")[2] in TEXT_SETTINGS else (int, float)
    if key and items and all(isinstance(item, allowed) for item in items):
        yield key, ", ".join(item if isinstance(item, str) else json.dumps(item) for item in items)
