"""The OMOP Common Data Model: a visit is a visit occurrence, or a day for conditions that have none."""

from pathlib import Path

import polars as pl

from attendb.etl.visits.folders import find_table
from attendb.etl.visits.icd import possible_versions
from attendb.etl.visits.interpretation import staged_codes
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staging

_TABLES = ("condition_occurrence", "visit_occurrence", "person", "concept")
_SEXES = {"8507": "M", "8532": "F"}


def _tables(dataset: VisitsDataset) -> list[list[Path]]:
    return [find_table(dataset, name, needed=name == _TABLES[0]) for name in _TABLES]


def files(dataset: VisitsDataset) -> list[Path]:
    return [path for table in _tables(dataset) for path in table]


def _read_people(paths: list[Path], staging: Staging) -> None:
    optional = ["month_of_birth", "day_of_birth", "gender_concept_id"]
    for path, frame in staging.scan(paths, ["person_id", "year_of_birth"], optional):
        month, day = (pl.col(name).replace("0", None).fill_null("1") for name in optional[:2])
        people = frame.select(
            "_row",
            patient_id="person_id",
            birth=pl.concat_str("year_of_birth", month, day, separator="-"),
            sex=pl.col("gender_concept_id").replace_strict(_SEXES, default=None, return_dtype=pl.String),
        )
        staging.add("patients", path, people)


def _read_visits(paths: list[Path], staging: Staging) -> None:
    required = ["person_id", "visit_occurrence_id", "visit_start_date"]
    for path, frame in staging.scan(paths, required, ["visit_start_datetime"]):
        start = pl.coalesce("visit_start_datetime", "visit_start_date")
        staging.add(
            "encounters", path, frame.select("_row", patient_id="person_id", visit_id=required[1], date=start)
        )


def _icd_concepts(paths: list[Path], staging: Staging) -> dict[str, int]:
    """The ICD version of each source concept that has one."""
    versions: dict[str, int] = {}
    for _, frame in staging.scan(paths, ["concept_id", "vocabulary_id"]):
        version = pl.col("vocabulary_id").str.extract("^(?:ICD|CIM)(9|10)").cast(pl.Int8)
        versions.update(frame.select("concept_id", version).drop_nulls().iter_rows())
    return versions


def _read_conditions(
    paths: list[Path], versions: dict[str, int], dataset: VisitsDataset, staging: Staging
) -> None:
    code = "condition_concept_id" if dataset.omop_codes == "concept" else "condition_source_value"
    required = ["person_id", "condition_start_date", code]
    required += ["condition_type_concept_id"] if dataset.condition_types else []
    for path, batch in staging.scan(paths, required, ["visit_occurrence_id", "condition_source_concept_id"]):
        frame = batch
        if dataset.condition_types:
            wanted = pl.col("condition_type_concept_id").is_in(
                [str(kind) for kind in dataset.condition_types]
            )
            frame = staging.leave_out(batch, ~wanted, "rows of other condition types")
        conditions = frame.select(
            "_row",
            patient_id="person_id",
            visit_id=pl.col("visit_occurrence_id").replace("0", None),
            date="condition_start_date",
            code=pl.col(code).replace("0", None),  # concept 0 is "no matching concept"
            icd_version=pl.col("condition_source_concept_id").replace_strict(
                list(versions), list(versions.values()), default=None, return_dtype=pl.Int8
            ),
        )
        staging.add("diagnoses", path, conditions)


def read(dataset: VisitsDataset, staging: Staging) -> None:
    conditions, visits, people, concepts = _tables(dataset)
    mixed = dataset.codes != "verbatim" and dataset.icd_version is None
    _read_people(people, staging)
    _read_visits(visits, staging)
    _read_conditions(conditions, _icd_concepts(concepts, staging) if mixed else {}, dataset, staging)
    codes = sorted({code for code, _ in staged_codes(staging)})
    if mixed:
        shapes = [(code, possible_versions(code)) for code in codes]
        staging.run(
            "visit_versions",
            nine=[code for code, possible in shapes if possible == [9]],
            ten=[code for code, possible in shapes if possible == [10]],
            either=[code for code, possible in shapes if len(possible) == 2],
        )
        staging.run("use_visit_versions")
    if dataset.omop_codes == "concept":
        for _, frame in staging.scan(concepts, ["concept_id", "concept_name"]):
            staging.labels.update(frame.filter(pl.col("concept_id").is_in(codes)).drop("_row").iter_rows())
