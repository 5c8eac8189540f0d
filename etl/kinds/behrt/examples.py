"""What BEHRT is trained on: patients' whole histories, or an outcome's labels."""

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.errors import InputError
from attendb.etl.runs import Draft, Unit
from attendb.etl.tasks import Outcome, PatientTask, Splits
from attendb.etl.visits.histories import Histories
from attendb.models.behrt import examples
from attendb.models.behrt.config import BehrtConfig
from attendb.models.behrt.reading import UNKNOWN_AGE, read
from attendb.models.history import MIN_HISTORY

# Rules of thumb; the papers trained on millions.
ENOUGH_PATIENTS, ENOUGH_OUTCOMES = 500, 100


def next_visits(
    unit: Unit, draft: Draft, task: PatientTask, splits: Splits, config: BehrtConfig
) -> examples.TrainingSet:
    query = "SELECT patient_id AS pathway_id, NULL::DOUBLE AS now, split FROM split_patients ORDER BY 1"
    patients = task.query(query, splits).with_row_index("ordinal")
    bins = task.bins(patients.filter(split="train"))
    query = """
        SELECT ordinal, visit_index, age_days, code, kind, value
        FROM visit_facts JOIN patients ON patient_id = pathway_id
        WHERE result_id = $dataset ORDER BY ordinal, visit_index, code_index"""
    rows, dev_rows = (task.query(query, patients=patients.filter(split=split)) for split in ("train", "dev"))
    train, dev = Histories(rows, bins), Histories(dev_rows, bins)
    usable = (rows.group_by("ordinal").agg(n=pl.n_unique("visit_index"))["n"] > MIN_HISTORY).sum()
    if not usable:
        raise InputError(
            f"{unit.key}: none of the {len(train):,} training patients has {MIN_HISTORY + 1} visits, so there is "
            "no next visit to learn. Check the dataset's visit_id or date column, or bring longer histories."
        )
    too_few = f"only {usable:,} training patients have {MIN_HISTORY + 1} or more visits"
    _caution(draft, too_few if usable < ENOUGH_PATIENTS else None, dated=rows["age_days"].count() > 0)
    return examples.next_visits(train, dev, bins, config)


def labels(
    unit: Unit, draft: Draft, task: Outcome, splits: Splits, config: BehrtConfig
) -> examples.TrainingSet:
    """Not even the vocabulary or the bins know of an event after a patient's last prediction time."""
    rows = task.label_rows(splits)
    train, dev = (rows.filter(split=split) for split in ("train", "dev"))
    cases, controls = (train.filter(label=label)["pathway_id"].n_unique() for label in (True, False))
    counted = f"{cases:,} training patients have the outcome and {controls:,} lack it"
    if not (cases and controls):
        raise InputError(
            f"{unit.key}: {counted}, so there is nothing to learn. Bring more labels, or check `splits`."
        )
    bins = task.bins(train.group_by("pathway_id").agg(pl.col("now").max()))

    def examples_of(own: pl.DataFrame) -> list[examples.Example]:
        with task.cases(own) as found:
            return [
                examples.Example(read(case.input, bins, config, True), [task.outcome] * bool(case.targets))
                for case in found
            ]

    learned = examples_of(train)
    dated = any((example.reading.context[0, 1:] != UNKNOWN_AGE).any() for example in learned)
    _caution(draft, counted if min(cases, controls) < ENOUGH_OUTCOMES else None, dated)
    return examples.outcomes(learned, examples_of(dev), bins, task.outcome)


def _caution(draft: Draft, too_few: str | None, dated: bool) -> None:
    if too_few:
        draft.caution(
            Topic.SMALL_TRAINING_SET,
            f"The dataset is too small to learn from: {too_few}. "
            "Treat every score and attention weight of this model as noise.",
        )
    if not dated:
        draft.caution(Topic.NO_AGES, "The data has no ages, so every visit has the same unknown-age token.")
