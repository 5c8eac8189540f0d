"""MIMIC-III and MIMIC-IV: a visit is an admission."""

from pathlib import Path

import polars as pl

from attendb.errors import InputError
from attendb.etl.tables.table import read_table
from attendb.etl.tables.values import with_icd_version
from attendb.etl.visits.cautions import AT_THEIR_DRAW
from attendb.etl.visits.events import token
from attendb.etl.visits.folders import Tables, find_tables
from attendb.etl.visits.measures import result
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staging

_TABLES = {
    "diagnoses": "diagnoses_icd",
    "procedures": "procedures_icd",
    "drugs": "prescriptions",
    "labs": "labevents",
}
_NAMES = {"procedures": "d_icd_procedures", "labs": "d_labitems"}
_IDS = {"patient_id": "subject_id", "visit_id": "hadm_id"}
_ICD = {"code": ["icd_code", "icd9_code"]}


def tables(dataset: VisitsDataset) -> Tables:
    needed = [*(_TABLES[kind] for kind in dataset.events), "admissions", "patients"]
    return find_tables(dataset, needed, [_NAMES[kind] for kind in _NAMES if kind in dataset.events])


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


def _read_procedures(found: Tables, staging: Staging) -> None:
    code = pl.format("PROCEDURE//ICD//{}//{}", pl.col("icd_version").fill_null("9"), "code")
    for path in found["d_icd_procedures"]:
        names = read_table(path, ["code", "long_title"], ["icd_version"], columns=_ICD)
        names = names if "icd_version" in names else names.with_columns(icd_version=pl.lit("9"))
        staging.labels.update(names.select(code, "long_title").iter_rows())
    for path, frame in staging.scan(found["procedures_icd"], _IDS | _ICD, ["icd_version"]):
        staging.add("events", path, frame.select("_row", *_IDS, code=code, kind=pl.lit("procedures")))


def _read_drugs(found: Tables, staging: Staging) -> None:
    kind, columns = pl.lit("drugs"), _IDS | {"date": ["starttime", "startdate"], "code": "drug"}
    for path, frame in staging.scan(found["prescriptions"], columns):
        staging.add("events", path, frame.with_columns(code=token(kind, pl.col("code")), kind=kind))


def _read_labs(found: Tables, staging: Staging) -> None:
    """A result is known when it is stored, which may be hours after the sample was taken."""
    items = (read_table(path, ["itemid", "label"]) for path in found["d_labitems"])
    names = {item: name for table in items for item, name in table["itemid", "label"].iter_rows()}
    kind, needed = pl.lit("labs"), ["subject_id", "itemid", "charttime"]
    optional = ["hadm_id", "storetime", "value", "valuenum", "valueuom"]
    for path, frame in staging.scan(found["labevents"], needed, optional):
        staging.counts[AT_THEIR_DRAW] += frame["storetime"].null_count()
        labs = frame.select(
            "_row",
            **_IDS,
            date=pl.coalesce("storetime", "charttime"),
            code=token(kind, pl.col("itemid"), pl.col("valueuom").fill_null("UNK")),
            label=pl.col("itemid").replace_strict(names, default=None, return_dtype=pl.String),
            value=result(pl.col("valuenum"), pl.col("value")),
            kind=kind,
        )
        staging.add("events", path, labs)


def read(dataset: VisitsDataset, staging: Staging) -> None:
    found, person = tables(dataset), ["gender", "dob", "dod", "anchor_age", "anchor_year"]
    for path, batch in staging.scan(found["patients"], ["subject_id"], person):
        frame = _with_birth(batch, path).rename({"subject_id": "patient_id", "gender": "sex", "dod": "death"})
        staging.add("patients", path, frame["_row", "patient_id", "birth", "sex", "death"])
    stay = _IDS | {"date": "admittime"} | ({"end_date": "dischtime"} if staging.timed else {})
    for path, frame in staging.scan(found["admissions"], stay, {"death": ["deathtime"]}):
        staging.add("encounters", path, frame)
    for kind in dataset.other_kinds:
        {"procedures": _read_procedures, "drugs": _read_drugs, "labs": _read_labs}[kind](found, staging)
    for path, batch in staging.scan(found.get("diagnoses_icd", []), _IDS | _ICD, ["icd_version"]):
        frame = with_icd_version(batch, path, staging.bad_rows)
        if frame["icd_version"].is_null().all():  # MIMIC-III, all of which is ICD-9
            frame = frame.with_columns(icd_version=dataset.icd_version or 9)
        staging.add("diagnoses", path, frame)
