"""The Medical Event Data Standard. It has no visits, so the events of one day make one."""

import re
from functools import lru_cache
from pathlib import Path

import polars as pl

from attendb.etl.tables.files import table_files
from attendb.etl.tables.table import scan_table
from attendb.etl.tables.values import each_distinct, first_true
from attendb.etl.visits.events import OTHER_EVENTS, PREFIXES
from attendb.etl.visits.folders import Tables, dataset_files, meds_metadata
from attendb.etl.visits.icd import NOT_ICD, possible_versions, system_version
from attendb.etl.visits.measures import result
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import UNDATED, Staging

_EVENT = {"patient_id": ["subject_id", "patient_id"], "date": ["time"], "code": ["code"]}
_ABOUT = r"(?i)^(?:(?:MEDS|MIMIC_[IV]+|EICU|DEMO|DEMOGRAPHICS?|PATIENT|PERSON|STATIC)(?:_|/+))?"
_BIRTH = rf"{_ABOUT}(?:DOB|BIRTH|DATE_OF_BIRTH|BIRTH_?DATE|SNOMED/+184099003)$"
_DEATH = rf"{_ABOUT}(?:DOD|DEATH|DATE_OF_DEATH|DEATH_?DATE|SNOMED/+419620001)$"
_STAY = r"(?i)^(?:HOSPITAL_|INPATIENT_)?{}(?:/|$)"
_SEX = rf"{_ABOUT}(?:GENDER|SEX)(?:_AT_BIRTH)?(?:[/:]+|$)"
_PERSON = ["birth", "sex"]
_PROCEDURE = r"(?i)^[^/]*(PROC|PCS)"
_VOCABULARY = re.compile(r"(?i)(ICD|CIM|CIE)\W*(\d\d?)|SNOMED|READ|CTV3|ICPC|MEDDRA|CCS|PHECODE|HPO|OMOP")


def tables(dataset: VisitsDataset) -> Tables:
    found = table_files(dataset_files(dataset))
    # At the root of a MEDS dataset, the events are under data/, beside metadata/ and labels.
    events = [path for path in found if dataset.path and path.is_relative_to(dataset.path / "data")]
    return {
        "shards": events or [path for path in found if path.parent.name != "metadata"],
        "descriptions": meds_metadata(dataset, "codes.parquet") if dataset.other_kinds else [],
    }


@lru_cache(100_000)
def _diagnosis(code: str) -> tuple[str, int | None]:
    """The code proper and its ICD version. MEDS leaves the layout free: `DIAGNOSIS//ICD//9//496`,
    `ICD10CM//I10//start` and `DIAGNOSIS//I10//primary` all occur."""
    parts = re.split("[/:]+", re.sub(r"(?i)\b(ICD)/+(\d\d?(?:CM)?)/", r"\1\2/", code).strip("/"))
    for place, part in enumerate(parts[:-1]):
        if _VOCABULARY.match(part):
            return parts[place + 1], system_version(part)
    shaped = [part for part in parts if possible_versions(part)]
    return (shaped[0], None) if shaped else (code, NOT_ICD if len(parts) > 2 else None)


def _kind(dataset: VisitsDataset) -> pl.Expr:
    """What a code is: one of the kinds that are asked for, or a fact about its patient or their stay."""
    code = pl.col("code")

    def starts(prefixes: list[str]) -> pl.Expr:
        return pl.any_horizontal(False, *map(code.str.starts_with, prefixes))

    tests = {str(x): starts(dataset.event_prefixes.get(x, [PREFIXES[x]])) for x in dataset.other_kinds}
    if "diagnoses" in dataset.events:  # ICD-9's procedure 042 is no HIV disease
        is_procedure = code.str.contains(_PROCEDURE) & (dataset.codes != "verbatim")
        tests["diagnoses"] = starts(dataset.code_prefixes) & ~is_procedure
    tests |= {
        "birth": code == dataset.birth_code if dataset.birth_code else code.str.contains(_BIRTH),
        "sex": code.str.contains(f"(?:{_sex_prefix(dataset)})|(?i:^(?:male|female)$)"),
        "death": code.str.contains(_DEATH),
        "admission": code.str.contains(_STAY.format("ADMISSION")),
        "discharge": code.str.contains(_STAY.format("DISCHARGE")),
    }
    return first_true(tests)


def _sex_prefix(dataset: VisitsDataset) -> str:
    return f"^{re.escape(dataset.sex_prefix)}" if dataset.sex_prefix else _SEX


def _when(kind: str) -> pl.Expr:
    return pl.when(pl.col("kind") == kind).then("date")


def _read_people(path: Path, rows: pl.DataFrame, dataset: VisitsDataset, staging: Staging) -> None:
    kind, ids = pl.col("kind"), ("_row", "patient_id")
    written = pl.col("code").str.replace(_sex_prefix(dataset), "").replace("", None)
    sex = pl.when(kind == "sex").then(pl.coalesce(written, "text_value"))
    people = rows.filter(kind.is_in(_PERSON))
    staging.add("patients", path, people.select(*ids, birth=_when("birth"), sex=sex))
    if staging.timed:
        staging.mention(path, rows.select(ids).join(people, "patient_id", "anti", maintain_order="left"))
        staging.add_deaths(path, rows.filter(kind == "death").select(*ids, "date"))
        stays = rows.filter(kind.is_in(["admission", "discharge"]))
        stays = stays.select(*ids, date=_when("admission"), end_date=_when("discharge"), is_start=True)
        staging.mention(path, stays)
        staging.has |= {"stays"} if len(stays) else set()


def _meanings(codes: pl.Series, dataset: VisitsDataset) -> pl.DataFrame:
    """For each code: its kind. For a diagnosis also whether it `ends` one, and the code `proper`."""
    code, is_diagnosis = pl.col("code"), pl.col("kind") == "diagnoses"
    found = codes.to_frame().with_columns(kind=_kind(dataset))
    diagnoses = found.select(pl.when(is_diagnosis & (dataset.codes != "verbatim")).then(code)).to_series()
    read = [_diagnosis(text) if text else (None, None) for text in diagnoses]
    found = found.hstack(pl.DataFrame(read, {"proper": pl.String, "icd_version": pl.Int8}, orient="row"))
    ends = is_diagnosis & code.str.contains(r"(?i)/(end|stop)$")
    return found.with_columns(pl.col("proper").fill_null(code), ends=ends).drop("code")


def read(dataset: VisitsDataset, staging: Staging) -> None:
    kind, is_diagnosis = pl.col("kind"), pl.col("kind") == "diagnoses"
    values = ["numeric_value", "value"] if dataset.other_kinds else []
    shards, descriptions = tables(dataset).values()
    for path, batch in staging.scan(shards, _EVENT, ["text_value", *values]):
        frame = batch.hstack(each_distinct(batch["code"], lambda codes: _meanings(codes, dataset)))
        _read_people(path, frame, dataset, staging)
        frame = frame.remove(kind.is_in(_PERSON))
        frame = staging.leave_out(frame, ~kind.is_in(dataset.events), OTHER_EVENTS)
        frame = staging.leave_out(frame, pl.col("ends"), "rows that end a condition")
        frame = staging.leave_out(frame, pl.col("date").is_null(), UNDATED)  # static events
        if dataset.other_kinds:
            value = result(pl.coalesce(values), pl.col("text_value"))
            events = frame.filter(~is_diagnosis).select("_row", *_EVENT, kind, value=value)
            staging.add("events", path, events)
            frame = frame.filter(is_diagnosis)
        diagnoses = frame.select("_row", "patient_id", "date", "icd_version", code="proper")
        staging.add("diagnoses", path, diagnoses)
    for path in descriptions:
        for frame in scan_table(path, ["code"], ["description"]):
            if "description" in frame:
                named = frame.filter(_kind(dataset).is_in(dataset.other_kinds)).select("code", "description")
                staging.labels.update(named.drop_nulls().iter_rows())
