"""The Medical Event Data Standard. It has no visits, so the diagnoses of one day make one."""

import re
from pathlib import Path

import polars as pl

from attendb.etl.visits.folders import dataset_files, table_files
from attendb.etl.visits.icd import NOT_ICD, possible_versions, system_version
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staging

_EVENT = {"patient_id": ["subject_id", "patient_id"], "date": ["time"], "code": ["code"]}
_ABOUT = r"(?i)^(?:(?:MEDS|MIMIC_[IV]+|EICU|DEMO|DEMOGRAPHICS?|PATIENT|PERSON|STATIC)(?:_|/+))?"
_BIRTH = rf"{_ABOUT}(?:DOB|BIRTH|DATE_OF_BIRTH|BIRTH_?DATE|SNOMED/+184099003)$"
_SEX = rf"{_ABOUT}(?:GENDER|SEX)(?:_AT_BIRTH)?(?:[/:]+|$)"
_VOCABULARY = re.compile(r"(?i)(ICD|CIM|CIE)\W*(\d\d?)|SNOMED|READ|CTV3|ICPC|MEDDRA|CCS|PHECODE|HPO|OMOP")


def files(dataset: VisitsDataset) -> list[Path]:
    found = table_files(dataset_files(dataset))
    # At the root of a MEDS dataset, the events are under data/, beside metadata/ and labels.
    events = [path for path in found if dataset.path and path.is_relative_to(dataset.path / "data")]
    return events or [path for path in found if path.parent.name != "metadata"]


def _diagnosis(code: str) -> tuple[str, int | None]:
    """The code proper and its ICD version. MEDS leaves the layout free: `DIAGNOSIS//ICD//9//496`,
    `ICD10CM//I10//start` and `DIAGNOSIS//I10//primary` all occur."""
    parts = re.split("[/:]+", re.sub(r"(?i)\b(ICD)/+(\d\d?(?:CM)?)/", r"\1\2/", code).strip("/"))
    for place, part in enumerate(parts[:-1]):
        if _VOCABULARY.match(part):
            return parts[place + 1], system_version(part)
    shaped = [part for part in parts if possible_versions(part)]
    return (shaped[0], None) if shaped else (code, NOT_ICD if len(parts) > 2 else None)


def read(dataset: VisitsDataset, staging: Staging) -> None:
    code = pl.col("code")
    is_diagnosis = pl.any_horizontal(code.str.starts_with(prefix) for prefix in dataset.code_prefixes)
    is_birth = code == dataset.birth_code if dataset.birth_code else code.str.contains(_BIRTH)
    sex = f"^{re.escape(dataset.sex_prefix)}" if dataset.sex_prefix else _SEX
    word = code.str.extract("(?i)^(male|female)$")
    person = {
        "birth": pl.when(is_birth).then("date"),
        "sex": pl.when(code.str.contains(sex))
        .then(pl.coalesce(code.str.replace(sex, "").replace("", None), "text_value"))
        .otherwise(word),
    }
    for path, events in staging.scan(files(dataset), list(_EVENT), ["text_value"], columns=_EVENT):
        kinds = events.select(code.unique()).select(
            code, wanted=is_diagnosis | is_birth | code.str.contains(sex) | word.is_not_null()
        )
        wanted = code.is_in(kinds.filter("wanted")["code"].implode())
        frame = staging.leave_out(events, ~wanted, "rows of other events")
        staging.add("patients", path, frame.filter(~is_diagnosis).select("_row", "patient_id", **person))
        frame = frame.filter(is_diagnosis).drop("text_value")
        frame = staging.leave_out(frame, code.str.contains(r"(?i)/(end|stop)$"), "rows that end a condition")
        frame = staging.leave_out(frame, pl.col("date").is_null(), "rows without a date")  # static events
        if dataset.codes != "verbatim":
            schema = {"code": pl.String, "proper": pl.String, "icd_version": pl.Int8}
            read = pl.DataFrame(
                [(text, *_diagnosis(text)) for text in frame["code"].unique()], schema, orient="row"
            )
            frame = frame.join(read, "code", maintain_order="left").drop("code").rename({"proper": "code"})
        staging.add("diagnoses", path, frame)
