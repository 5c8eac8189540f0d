"""A FHIR R4 bulk export in NDJSON: a visit is the Encounter of a Condition, or its day if it has none."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from typing import Any

import polars as pl

from attendb.errors import InputError
from attendb.etl.tables.files import read_lines
from attendb.etl.visits.folders import dataset_files
from attendb.etl.visits.icd import NOT_ICD
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staged, Staging

BATCH_ROWS = 20_000

_Resource = dict[str, Any]
_Row = dict[str, str | None]
_REFERENCE = re.compile(r"(?:.*[/:])?([^/:]+)")


def _id(reference: _Resource | None) -> str | None:
    """`123` from `Patient/123`, `urn:uuid:123` or `https://host/Patient/123/_history/2`."""
    found = _REFERENCE.fullmatch((reference or {}).get("reference", "").partition("/_history")[0])
    return found[1] if found else None


def _icd_version(coding: _Resource) -> int | None:
    if "system" not in coding:
        return None
    found = re.search(r"icd-?(9|10)", coding["system"], re.IGNORECASE)
    return int(found[1]) if found else NOT_ICD


def _coding(condition: _Resource, dataset: VisitsDataset) -> _Resource:
    codings = [coding for coding in condition.get("code", {}).get("coding", []) if coding.get("code")]
    if dataset.code_system:
        codings = [coding for coding in codings if coding.get("system") == dataset.code_system]
    elif dataset.codes != "verbatim":
        codings.sort(
            key=lambda coding: (f"icd{_icd_version(coding)}" != dataset.codes, not _icd_version(coding))
        )
    return codings[0] if codings else {}


def _condition(resource: _Resource, dataset: VisitsDataset) -> _Row:
    coding = _coding(resource, dataset)
    statuses = {status.get("code") for status in resource.get("verificationStatus", {}).get("coding", [])}
    onset = resource.get("onsetDateTime") or resource.get("onsetPeriod", {}).get("start")
    # A year or a month alone places no visit; the encounter may still.
    dates = [date for date in (resource.get("recordedDate"), onset) if date and len(date) > len("2020-01")]
    return {
        "patient_id": _id(resource.get("subject")),
        "visit_id": _id(resource.get("encounter")),
        "date": dates[0] if dates else None,
        "code": coding.get("code"),
        "icd_version": None if (version := _icd_version(coding)) is None else str(version),
        "label": coding.get("display"),
        "withdrawn": "yes" if statuses & {"refuted", "entered-in-error"} else None,
    }


def _encounter(resource: _Resource, _: VisitsDataset) -> _Row:
    start = resource.get("period", {}).get("start")
    return {"patient_id": _id(resource.get("subject")), "visit_id": resource["id"], "date": start}


def _patient(resource: _Resource, _: VisitsDataset) -> _Row:
    return {"patient_id": resource["id"], "birth": resource.get("birthDate"), "sex": resource.get("gender")}


_RESOURCES: dict[str, tuple[Staged, Callable[[_Resource, VisitsDataset], _Row]]] = {
    "Condition": ("diagnoses", _condition),
    "Encounter": ("encounters", _encounter),
    "Patient": ("patients", _patient),
}


def _is_of_other_type(path: Path, encoding: str | None) -> bool:
    """Whether name and first line agree that this is the export's log, or resources that we do not read."""
    first = re.search(r'"resourceType"\s*:\s*"(\w+)"', next(read_lines(path, encoding), ""))
    if first is None:
        return path.name.lower().startswith("log.")
    return first[1] not in _RESOURCES and first[1].lower() in path.name.lower()


def files(dataset: VisitsDataset) -> list[Path]:
    found = [
        path
        for path in dataset_files(dataset)
        if path == dataset.path or ({".ndjson", ".jsonl"} & {suffix.lower() for suffix in path.suffixes})
    ]
    if not found:
        raise InputError(f"{dataset.path} has no .ndjson file. Give the folder of a FHIR bulk export.")
    return [path for path in found if not _is_of_other_type(path, dataset.encoding)]


def _store(table: Staged, rows: dict[int, _Row], path: Path, staging: Staging) -> None:
    names = next(iter(rows.values()))
    frame = pl.DataFrame(list(rows.values()), schema=dict.fromkeys(names, pl.String))
    frame = frame.with_columns(_row=pl.Series(list(rows)))
    if table == "diagnoses":
        frame = staging.leave_out(
            frame, pl.col("withdrawn").is_not_null(), "rows refuted or entered in error"
        )
        frame = frame.drop("withdrawn")
    staging.add(table, path, frame)


def read(dataset: VisitsDataset, staging: Staging) -> None:
    for path in staging.each(files(dataset)):
        held: defaultdict[Staged, dict[int, _Row]] = defaultdict(dict)
        for number, line in enumerate(read_lines(path, dataset.encoding), 1):
            if not line.strip():
                continue
            try:
                # Numbers stay text, as an id or a code that was written without quotes is still one.
                resource = json.loads(line, parse_int=str, parse_float=str)
                if resource["resourceType"] not in _RESOURCES:
                    continue
                table, flatten = _RESOURCES[resource["resourceType"]]
                row = flatten(resource, dataset)
                held[table][number] = {name: (value and value.strip()) or None for name, value in row.items()}
            except (ValueError, KeyError, TypeError, AttributeError, RecursionError):
                staging.bad_rows.report(
                    path, [number], "it is not a FHIR R4 resource on one line. Export it again"
                )
                continue
            if len(held[table]) == BATCH_ROWS:
                _store(table, held.pop(table), path, staging)
        for table, rows in held.items():
            if rows:
                _store(table, rows, path, staging)
