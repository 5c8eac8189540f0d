"""CMS DE-SynPUF: a visit is an inpatient claim, with its continuation rows."""

from pathlib import Path

from attendb.etl.tables.values import as_id
from attendb.etl.visits.folders import find_table
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staging

_CLAIM = {"patient_id": "DESYNPUF_ID", "visit_id": "CLM_ID", "date": "CLM_ADMSN_DT", "code": "ICD9_DGNS_CD_*"}
_BENEFICIARY = {"patient_id": "DESYNPUF_ID", "birth": "BENE_BIRTH_DT", "sex": "BENE_SEX_IDENT_CD"}


def _tables(dataset: VisitsDataset) -> tuple[list[Path], list[Path]]:
    return (
        find_table(dataset, ".*Inpatient_Claims.*", spread=True),
        find_table(dataset, ".*Beneficiary_Summary.*", spread=True, needed=False),
    )


def files(dataset: VisitsDataset) -> list[Path]:
    return [path for table in _tables(dataset) for path in table]


def read(dataset: VisitsDataset, staging: Staging) -> None:
    claims, beneficiaries = _tables(dataset)
    for path, frame in staging.scan(beneficiaries, list(_BENEFICIARY), columns=_BENEFICIARY):
        staging.add("patients", path, frame.with_columns(as_id(frame["sex"]).replace({"1": "M", "2": "F"})))
    ends = {"end_date": ["NCH_BENE_DSCHRG_DT", "CLM_THRU_DT"]} if staging.timed else {}
    for path, frame in staging.scan(
        claims, list(_CLAIM), list(ends), columns=_CLAIM, usual=ends, several=["code"]
    ):
        staging.add("diagnoses", path, frame.with_columns(icd_version=9))
