"""Synthea's CSV export: a visit is an encounter at which a condition was recorded."""

from pathlib import Path

from attendb.etl.sources.histories.folders import find_table
from attendb.etl.sources.histories.stage import Stage
from attendb.etl.study.visits import VisitsDataset

_CONDITION = {"patient_id": "PATIENT", "visit_id": "ENCOUNTER", "date": "START", "code": "CODE"}
_ENCOUNTER = {"patient_id": "PATIENT", "visit_id": "Id", "date": "START"}
_PATIENT = {"patient_id": "Id", "birth": "BIRTHDATE", "sex": "GENDER"}


def _tables(dataset: VisitsDataset) -> list[list[Path]]:
    return [
        find_table(dataset, name, needed=name == "conditions")
        for name in ("conditions", "encounters", "patients")
    ]


def files(dataset: VisitsDataset) -> list[Path]:
    return [path for table in _tables(dataset) for path in table]


def read(dataset: VisitsDataset, stage: Stage) -> None:
    conditions, encounters, patients = _tables(dataset)
    for path, frame in stage.scan(patients, list(_PATIENT), columns=_PATIENT):
        stage.add("patients", path, frame)
    for path, frame in stage.scan(encounters, list(_ENCOUNTER), columns=_ENCOUNTER):
        stage.add("encounters", path, frame)
    for path, frame in stage.scan(conditions, list(_CONDITION), ["description"], columns=_CONDITION):
        stage.add("diagnoses", path, frame.rename({"description": "label"}))
