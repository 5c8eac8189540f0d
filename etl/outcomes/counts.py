"""The account of an outcome's labels. True ones are counted apart, since a loss of those moves a score the most."""

from collections.abc import Iterator, Mapping

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.errors import InputError
from attendb.etl.outcomes.settings import OutcomeTable
from attendb.etl.runs import Draft, Unit

Counts = Mapping[str, int]
MANY_LOST = 0.05
LOSSES = {
    "rejected": "The view rejected_rows gives the reasons",
    "without a patient": "Write their ids as the dataset does",
    "before birth": "Correct their times",
    "in no split": "Add their patients to the dataset's `splits`",
    "without a score": "A label needs a score from the 24 hours up to its time, and a score with only a date counts "
    "from the next midnight unless the label has only a date too",
    "that the model cannot take": "They have no earlier event. Let the model take an empty history",
}
"""The ways in which a label misses a score by mistake, each with its cure."""
_now, _died = pl.col("now"), pl.col("died_at")
LEFT_OUT = {
    "without a patient": pl.col("has_ages").is_null(),
    "before birth": pl.col("has_ages") & (_now < 0),
    "after death": pl.when("died_timed").then(_now > _died).otherwise(_now >= _died + 1),
}
NOT_ASKED = {
    # By the day, since hospitals record some deaths hours after the discharge that they caused.
    "of visits that end in death": _died.floor() <= _now.floor(),
    "whose window outlasts the data": pl.col("outlasts"),
}
"""These two give the fates of labels from a table, and of those from the visits."""
_FATES = {
    Topic.LABELS_LEFT_OUT: ("No score counts some labels", "rejected", "without a patient", "before birth"),
    Topic.LABELS_AFTER_DEATH: ("Labels after a patient's death were left out", "after death"),
    Topic.IN_NO_SPLIT: ("No score counts the patients whom `splits` does not name", "in no split"),
    Topic.UNTIDY_SOURCE: ("Some labels have no earlier event to show a model", "without a history"),
}


def tally(labels: pl.Series, fate: str) -> dict[str, int]:
    return {f"labels {fate}": len(labels), f"true labels {fate}": int(labels.sum())}


def losses(counts: Counts) -> Iterator[tuple[str, float, str]]:
    """For the true labels and for the others: the share that was lost, and the causes in words."""
    true = {fate: counts.get(f"true labels {fate}", 0) for fate in ("read", *LOSSES)}
    other = {fate: counts.get(f"labels {fate}", 0) - n for fate, n in true.items()}
    for label, lost in (("true", true), ("false", other)):
        if read := lost.pop("read"):
            share = sum(lost.values()) / read
            causes = " ".join(f"Labels {fate}: {n:,}. {LOSSES[fate]}." for fate, n in lost.items() if n)
            yield label, share, f"{share:.1%} of the {read:,} {label} labels count in no score. {causes}"


def store_counts(unit: Unit, draft: Draft, counts: Counts, rejected: pl.DataFrame | None = None) -> None:
    if many := [words for _, share, words in losses(counts) if share > MANY_LOST]:
        draft.caution(Topic.MANY_LABELS_LEFT_OUT, many[0])
    relative = pl.col("file").str.strip_prefix(f"{unit.workspace.path.parent}/")
    unit.store(draft, load_count_facts=pl.DataFrame({"item": list(counts), "n": counts.values()}))
    if rejected is not None:
        unit.store(draft, rejected_row_facts=rejected.with_columns(relative))


def _listed(counts: Counts, *fates: str) -> str:
    found = [item for fate in fates if counts.get(item := f"labels {fate}")]
    return "; ".join(f"{item}: {counts[item]:,}, of them true: {counts[f'true {item}']:,}" for item in found)


def refuse_unusable(spec: OutcomeTable, counts: Counts) -> None:
    where, kept, true = spec.path or "The query", counts["labels kept"], counts["true labels"]
    if spec.event and true in (0, kept):
        raise InputError(
            f"The event follows {true:,} of the {kept:,} visits that can be judged, so there is nothing to predict "
            f"({_listed(counts, *NOT_ASKED) or 'none was left out'}). Choose another `event`, or other `within_days`."
        )
    if not counts["labels read"]:
        raise InputError(f"{where} has no rows. Give it a label for each prediction.")
    if kept == counts["labels without a history"]:
        lost = _listed(counts, *LOSSES, "after death", "without a history")
        raise InputError(
            f"{where} has no label of a patient with an event before it ({lost}). Write ids and times as the "
            "dataset does."
        )
    if true + counts.get("true labels after death", 0) in (0, kept + counts.get("labels after death", 0)):
        raise InputError(
            f"{where}: all {kept:,} labels that could be used are {'true' if true else 'false'}. "
            "List those who had the outcome and those who did not."
        )


def caution(draft: Draft, spec: OutcomeTable, counts: Counts, rows: pl.DataFrame, has_scores: bool) -> None:
    for topic, (words, *fates) in _FATES.items():
        if found := _listed(counts, *fates):
            draft.caution(topic, f"{words} ({found}; labels read: {counts['labels read']:,}).")
    if unclear := counts["labels that could be a day or midnight"]:
        taken = (
            "were taken as written. With 00:00, a label does not see the events that have only that day's date. "
            "Write the date alone if it should"
            if rows["timed"].any()
            else "see the whole day, since no label or event has another time. Write 00:01 if they should not"
        )
        draft.caution(Topic.ONLY_A_DATE, f"{unclear:,} labels could mean a day or its midnight, and {taken}.")
    if spec.event and not rows["prediction_time"].count():
        draft.caution(
            Topic.WITHOUT_A_DATE,
            "The dataset has no dates, so a visit counts only if its patient's record outlasts the window. That "
            "favours patients who came back.",
        )
    if "probability" in rows and not has_scores:
        draft.caution(
            Topic.UNUSED_COLUMNS,
            'The table also has probabilities, which were not used. To score them, add a model with kind = "scores" '
            "and the same table.",
        )
