"""MIMIC-III and MIMIC-IV: a visit is an admission."""

from pathlib import Path

import polars as pl

from attendb.errors import InputError
from attendb.etl.tables.values import with_icd_version
from attendb.etl.visits.folders import find_table
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staging

_TABLES = ("diagnoses_icd", "admissions", "patients")
_IDS = {"patient_id": "subject_id", "visit_id": "hadm_id"}


def files(dataset: VisitsDataset) -> list[Path]:
    return [path for name in _TABLES for path in find_table(dataset, name)]


def _with_birth(frame: pl.DataFrame, path: Path) -> pl.DataFrame:
    """MIMIC-III has a date of birth. MIMIC-IV has the age that the patient reached in one year."""
    year, age = (pl.col(name).cast(pl.Float64, strict=False) for name in ("anchor_year", "anchor_age"))
    # What is no number stays, as a birth that cannot be read. That matters only if the patient has a diagnosis.
    faulty = pl.concat_str("anchor_year", "anchor_age", separator="?")
    year = pl.coalesce((year - age).cast(pl.Int64, strict=False).cast(pl.String), faulty)
    frame = frame.with_columns(birth=pl.coalesce("dob", year))
    if len(frame) and frame["birth"].is_null().all():
        raise InputError(
            f"{path} has neither `dob` nor `anchor_age` and `anchor_year`. Export the whole table."
        )
    return frame


def read(dataset: VisitsDataset, staging: Staging) -> None:
    diagnoses, admissions, patients = (find_table(dataset, name) for name in _TABLES)
    staging.masks_old_age = True
    for path, batch in staging.scan(patients, ["subject_id"], ["gender", "dob", "anchor_age", "anchor_year"]):
        frame = _with_birth(batch, path)
        staging.add("patients", path, frame.select("_row", "birth", patient_id="subject_id", sex="gender"))
    for path, frame in staging.scan(admissions, [*_IDS, "date"], columns={**_IDS, "date": "admittime"}):
        staging.add("encounters", path, frame)
    columns = {**_IDS, "code": ["icd_code", "icd9_code"]}
    for path, batch in staging.scan(diagnoses, [*_IDS, "code"], ["icd_version"], columns=columns):
        frame = with_icd_version(batch, path, staging.bad_rows)
        if frame["icd_version"].is_null().all():  # MIMIC-III, all of which is ICD-9
            frame = frame.with_columns(icd_version=dataset.icd_version or 9)
        staging.add("diagnoses", path, frame)
