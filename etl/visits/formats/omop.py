"""The OMOP Common Data Model: a visit is a visit occurrence, or a day for conditions that have none."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from attendb.etl.tables.bad_rows import BadRows
from attendb.etl.tables.table import scan_table
from attendb.etl.tables.values import as_id
from attendb.etl.visits.events import OtherKind, token
from attendb.etl.visits.folders import find_table
from attendb.etl.visits.icd import NOT_ICD, possible_versions, system_version
from attendb.etl.visits.interpretation import staged_codes
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staging

_TABLES = ("condition_occurrence", "visit_occurrence", "person", "concept")
_EVENTS = {  # the table, and how its columns of codes and of dates start
    "procedures": ("procedure_occurrence", "procedure", "procedure"),
    "drugs": ("drug_exposure", "drug", "drug_exposure_start"),
    "labs": ("measurement", "measurement", "measurement"),
}
_CONCEPT = ["concept_id", "vocabulary_id", "concept_code", "concept_name"]
_SOURCE, _STATUS = "condition_source_concept_id", "condition_status_concept_id"
_TO_BE_DIAGNOSED = "32892"  # "Condition to be diagnosed by procedure": the reason for a test, not its result
_VOID = r"(?i)\b(rul(ed?|ing)[\W_]*out|refuted|excluded|cancell?ed|deleted|in[\W_]error)\b|^r/o$"
_SEXES = {"8507": "M", "8532": "F", "45880669": "M", "45878463": "F"}  # the last two are answers in All of Us


def _tables(dataset: VisitsDataset) -> list[list[Path]]:
    conditions = find_table(dataset, _TABLES[0]) if "diagnoses" in dataset.events else []
    return [conditions, *(find_table(dataset, name, needed=False) for name in _TABLES[1:])]


def files(dataset: VisitsDataset) -> list[Path]:
    events = (find_table(dataset, _EVENTS[kind][0]) for kind in dataset.other_kinds)
    return [path for table in (*_tables(dataset), *events) for path in table]


def _read_people(paths: list[Path], staging: Staging) -> None:
    parts = ["year_of_birth", "month_of_birth", "day_of_birth"]
    sexes = ["sex_at_birth_concept_id", "gender_concept_id"]
    optional = [*parts[1:], "birth_datetime", *sexes, "gender_source_value"]
    year, month, day = (pl.col(name).replace("0", None).str.zfill(2) for name in parts)
    birth = pl.coalesce(
        pl.concat_str(year, month, day, separator="-"),
        pl.when(pl.col("birth_datetime").str.contains(year.fill_null(""), literal=True)).then(
            "birth_datetime"
        ),
        pl.concat_str(year, month, separator="-"),
        year,
    )
    sex = pl.coalesce(
        *(pl.col(name).replace_strict(_SEXES, default=None, return_dtype=pl.String) for name in sexes),
        pl.col("gender_source_value").str.extract("(?i)^(f|m|female|male)$"),
    )
    for path, frame in staging.scan(paths, ["person_id", parts[0]], optional):
        whole = frame.with_columns(as_id(frame[name]) for name in parts)
        staging.add("patients", path, whole.select("_row", patient_id="person_id", birth=birth, sex=sex))


def _read_visits(paths: list[Path], staging: Staging) -> None:
    ids, day, moment = ["person_id", "visit_occurrence_id"], "visit_start_date", "visit_start_datetime"
    ends = {name: f"visit_{name}" for name in ("end_date", "end_datetime") if staging.timed}
    for path, frame in staging.scan(paths, [*ids, day], [moment, *ends.values()], otherwise=[[*ids, moment]]):
        visits = frame.select("_row", patient_id=ids[0], visit_id=ids[1], date=day, datetime=moment, **ends)
        staging.add("encounters", path, visits)


def _look_up(
    paths: list[Path], required: list[str], optional: list[str], staging: Staging
) -> Iterator[pl.DataFrame]:
    """Rows that are only consulted. A faulty one is passed over, for a concept that is not found is counted."""
    for path in staging.each(paths):
        yield from scan_table(
            path, required, optional, bad_rows=BadRows("reject"), encoding=staging.dataset.encoding
        )


def _concepts(paths: list[Path], concepts: list[Path], staging: Staging, ids: list[str]) -> pl.DataFrame:
    """Those of the vocabulary's millions that the columns `ids` use, with the ICD version of each."""
    used: set[str] = set()
    for frame in _look_up(paths, ["person_id"], ids, staging) if concepts else ():
        used.update(*(frame[name].drop_nulls().unique() for name in ids if name in frame))
    wanted = pl.col("concept_id").is_in(pl.Series(list(used - {"0"}), dtype=pl.String).implode())
    found = [
        frame.filter(wanted).drop("_row") for frame in _look_up(concepts, _CONCEPT[:1], _CONCEPT[1:], staging)
    ]
    table = pl.concat([pl.DataFrame(schema=dict.fromkeys(_CONCEPT, pl.String)), *found], how="diagonal")
    versions = [name and system_version(name) for name in table["vocabulary_id"]]
    table = table.with_columns(version=pl.Series(versions, dtype=pl.Int8)).unique("concept_id", keep="first")
    # A hospital's own vocabulary may hold ICD codes. Then their shapes decide.
    dotted = pl.col("concept_code").str.contains(r"^[A-Z]\d\d\.\d+$").any().over("vocabulary_id")
    return table.with_columns(version=pl.when(~dotted | (pl.col("version") != NOT_ICD)).then("version"))


def _wanted(
    frame: pl.DataFrame, concepts: pl.DataFrame, dataset: VisitsDataset, staging: Staging
) -> pl.DataFrame:
    if dataset.condition_types:
        kept = pl.col("condition_type_concept_id").is_in([str(kind) for kind in dataset.condition_types])
        frame = staging.leave_out(frame, ~kept, "rows of other condition types")
    if dataset.condition_statuses:
        kept = pl.col(_STATUS).fill_null("0").is_in([str(status) for status in dataset.condition_statuses])
        return staging.leave_out(frame, ~kept, "rows of other condition statuses")
    statuses = [_TO_BE_DIAGNOSED, *concepts.filter(pl.col("concept_name").str.contains(_VOID))["concept_id"]]
    void = pl.col(_STATUS).is_in(statuses) | pl.col("condition_status_source_value").str.contains(_VOID)
    return staging.leave_out(frame, void.fill_null(False), "rows ruled out or yet to be diagnosed")


def _code(dataset: VisitsDataset) -> dict[str, pl.Expr]:
    if dataset.omop_codes == "concept":
        return {"code": pl.col("condition_concept_id").replace("0", None)}  # 0 is "no matching concept"
    value, listed, version = pl.col("condition_source_value"), pl.col("concept_code"), pl.col("version")
    if dataset.codes == "verbatim":
        return {"code": pl.coalesce(value, listed)}
    # Some exports put a SNOMED concept beside an ICD code. That concept says nothing about the code.
    beside = (version == NOT_ICD) & pl.col("vocabulary_id").is_in(["SNOMED"]) & ~listed.eq_missing(value)
    return {
        "code": pl.coalesce(pl.when(version != NOT_ICD).then(listed), value, listed),
        "icd_version": pl.when(~(beside & value.is_not_null())).then(version),
    }


def _read_conditions(
    paths: list[Path], concepts: pl.DataFrame, dataset: VisitsDataset, staging: Staging
) -> None:
    code = "condition_concept_id" if dataset.omop_codes == "concept" else "condition_source_value"
    day, moment = "condition_start_date", "condition_start_datetime"
    always = ["person_id"] + ["condition_type_concept_id"] * bool(dataset.condition_types)
    always += [_STATUS] * bool(dataset.condition_statuses)
    codes = [code, _SOURCE] if len(concepts) and dataset.omop_codes == "source" else [code]
    required, *otherwise = ([*always, when, what] for what in codes for when in (day, moment))
    optional = [moment, "visit_occurrence_id", _SOURCE, _STATUS, "condition_status_source_value"]
    for path, batch in staging.scan(paths, required, optional, otherwise=otherwise):
        frame = _wanted(batch, concepts, dataset, staging)
        frame = frame.join(
            concepts, left_on=_SOURCE, right_on="concept_id", how="left", maintain_order="left"
        )
        if len(concepts):
            lost = frame.filter(pl.col(_SOURCE) != "0", pl.col("vocabulary_id").is_null())
            staging.counts["diagnoses whose source concept is not listed"] += len(lost)
        visit = pl.col("visit_occurrence_id").replace({"0": None, "-1": None})
        names = {"patient_id": "person_id", "date": day, "datetime": moment}
        staging.add("diagnoses", path, frame.select("_row", visit_id=visit, **names, **_code(dataset)))


def _read_events(kind: OtherKind, vocabulary: list[Path], dataset: VisitsDataset, staging: Staging) -> None:
    table, stem, when = _EVENTS[kind]
    paths, concept, written = find_table(dataset, table), f"{stem}_concept_id", f"{stem}_source_value"
    names = _concepts(paths, vocabulary, staging, [concept]).select(
        pl.col("concept_id").alias(concept), "concept_name"
    )
    codes = [pl.col(written), pl.col(concept).replace("0", None)]  # either stands in for the other
    code = pl.coalesce(codes if dataset.omop_codes == "source" else codes[::-1])
    unit = pl.coalesce("unit_source_value", pl.col("unit_concept_id").replace("0", None))
    day, moment = f"{when}_date", f"{when}_datetime"
    required, *otherwise = (
        ["person_id", time, what] for what in (concept, written) for time in (day, moment)
    )
    optional = [moment, written, "value_as_number", "unit_source_value", "unit_concept_id"]
    for path, frame in staging.scan(paths, required, optional, otherwise=otherwise):
        events = frame.join(names, concept, "left", maintain_order="left").select(
            "_row",
            patient_id="person_id",
            date=day,
            datetime=moment,
            code=token(pl.lit(kind), code, unit),
            label="concept_name",
            value="value_as_number",
            kind=pl.lit(kind),
        )
        staging.add("events", path, events)


def read(dataset: VisitsDataset, staging: Staging) -> None:
    conditions, visits, people, vocabulary = _tables(dataset)
    concepts = _concepts(conditions, vocabulary, staging, [_SOURCE, _STATUS, "condition_concept_id"])
    _read_people(people, staging)
    _read_visits(visits, staging)
    _read_conditions(conditions, concepts, dataset, staging)
    for kind in dataset.other_kinds:
        _read_events(kind, vocabulary, dataset, staging)
    if dataset.omop_codes == "concept":
        staging.labels.update(concepts.select("concept_id", "concept_name").iter_rows())
    if dataset.codes != "verbatim" and dataset.icd_version is None:
        shapes = [
            (code, possible_versions(code)) for code in sorted({code for code, _ in staged_codes(staging)})
        ]
        staging.run(
            "visit_versions",
            nine=[code for code, possible in shapes if possible == [9]],
            ten=[code for code, possible in shapes if possible == [10]],
            either=[code for code, possible in shapes if len(possible) == 2],
        )
        staging.run("use_visit_versions")
