"""The fields that we read of FHIR's Condition, Encounter and Patient, as flat rows of text."""

import re
from collections.abc import Callable, Iterator
from math import ceil
from typing import Any

from attendb.etl.visits.icd import NOT_ICD, system_version
from attendb.etl.visits.settings import VisitsDataset

Resource = dict[str, Any]
Row = dict[str, Any]
_Resolve = Callable[[Resource | None], str | None]

FIELDS = (
    "type", "id", "updated", "version", "patient_id", "visit_id", "conditions", "date", "age_days", "birth",
    "sex", "code", "icd_version", "label", "end_date", "noted_date", "death",
)  # fmt: skip
_VOID = {"refuted", "entered-in-error", "cancelled"}
_ONSETS = {f"onset{form}" for form in ("DateTime", "Period", "Age", "Range", "String")}
_DAYS = {"a": 365.25, "y": 365.25, "mo": 30.4375, "w": 7, "d": 1, "h": 1 / 24, "mi": 1 / 1440}
_TARGET = re.compile(r".*\?.*[|=](?P<sought>.+)|(?:.*[/:])?(?P<id>[^/:]+)")


def _at(value: Any, *path: str) -> Any:
    """pandas and R write null or {} where FHIR leaves a field out."""
    for key in path:
        value = value.get(key) if value else None
    return value or None


def _is_void(status: Resource | str | None) -> bool:
    """A status is a code, or since R4 in a Condition a concept."""
    if not status:
        return False
    codes = [status] if not isinstance(status, dict) else [_at(c, "code") for c in status.get("coding") or ()]
    return any(re.sub("[ _]", "-", code.lower()) in _VOID for code in codes or [_at(status, "text")] if code)


def _coding(condition: Resource, dataset: VisitsDataset) -> Row:
    codings = [coding for coding in _at(condition, "code", "coding") or () if coding.get("code")]
    if dataset.code_system:
        codings = [coding for coding in codings if coding.get("system") == dataset.code_system]
    found: list[Row] = []
    for coding in codings:
        version = system_version(coding["system"]) if coding.get("system") else None
        if version == NOT_ICD and dataset.code_system and dataset.icd_version:
            version = dataset.icd_version
        written = None if version is None else str(version)
        found.append({"code": coding["code"], "icd_version": written, "label": coding.get("display")})

    def distance(row: Row) -> tuple[bool, bool]:
        return f"icd{row['icd_version']}" != dataset.codes, row["icd_version"] in (None, str(NOT_ICD))

    return next(iter(found if dataset.codes == "verbatim" else sorted(found, key=distance)), {})


def _recorded(condition: Resource) -> str:
    return _at(condition, "recordedDate") or _at(condition, "assertedDate") or ""


def _onset(condition: Resource) -> Row:
    """Empty if the condition gives none that places it."""
    if _ONSETS.isdisjoint(condition):
        return {}
    recorded = _recorded(condition)
    written = re.fullmatch(r"\d{4}(-\d\d){0,2}", _at(condition, "onsetString") or "")
    start = _at(condition, "onsetDateTime") or _at(condition, "onsetPeriod", "start")
    if day := start or (written and written[0]) or _at(condition, "onsetPeriod", "end"):
        return {"date": recorded if len(day) < len("2020-01-31") and recorded.startswith(day) else day}
    age = _at(condition, "onsetAge") or _at(condition, "onsetRange", "low") or {}
    unit = (age.get("code") or age.get("unit") or "").lower()
    days = next((days for start, days in _DAYS.items() if unit.startswith(start)), None)
    return {"age_days": str(ceil(float(age["value"]) * days))} if days and age.get("value") else {}


def _condition(resource: Resource, resolve: _Resolve, dataset: VisitsDataset) -> Row:
    subject = resource.get("subject") or resource.get("patient")
    return {
        "type": "other" if re.search(r"(^|/)Group/", _at(subject, "reference") or "") else "Condition",
        "patient_id": resolve(subject),
        "visit_id": resolve(resource.get("encounter") or resource.get("context")),
        "void": _is_void(resource.get("verificationStatus")) or _is_void(resource.get("clinicalStatus")),
        **_coding(resource, dataset),
        **_onset(resource),
        "noted_date": _recorded(resource),
    }


def _encounter(resource: Resource, resolve: _Resolve, _: VisitsDataset) -> Row:
    period = resource.get("period") or resource.get("actualPeriod")
    conditions = [resolve(diagnosis.get("condition")) for diagnosis in resource.get("diagnosis") or ()]
    return {
        "patient_id": resolve(resource.get("subject") or resource.get("patient")),
        "visit_id": resource.get("id"),
        "date": _at(period, "start") or _at(period, "end"),
        "end_date": _at(period, "end"),
        "conditions": " ".join(filter(None, conditions)),
        "void": _is_void(resource.get("status")),
    }


def _patient(resource: Resource, *_: object) -> Row:
    return {
        "patient_id": resource.get("id"),
        "birth": resource.get("birthDate"),
        "sex": resource.get("gender"),
        "death": resource.get("deceasedDateTime"),
    }


READERS: dict[str, Callable[[Resource, _Resolve, VisitsDataset], Row]] = {
    "Condition": _condition,
    "Encounter": _encounter,
    "Patient": _patient,
}


def _id(reference: Resource | None, known: dict[str, str | None]) -> str | None:
    """`123` from `Patient/123`, `urn:uuid:123`, `https://host/Patient/123/_history/2` or an identifier."""
    text = (_at(reference, "reference") or "").partition("/_history")[0]
    if text in known or text.startswith("#"):
        return known.get(text)
    found = _TARGET.fullmatch(text)
    return (found["id"] or found["sought"]) if found else _at(reference, "identifier", "value")


def _bundled(bundle: Resource, dataset: VisitsDataset, place: str) -> Iterator[Row]:
    entries = bundle.get("entry") or ()
    known = {url: _at(entry, "resource", "id") or url for entry in entries if (url := entry.get("fullUrl"))}
    for number, entry in enumerate(entries):
        if resource := entry.get("resource"):
            named = {**resource, "id": resource.get("id") or entry.get("fullUrl")}
            yield from flatten(named, dataset, f"{place}/{number}", known)
        elif _at(entry, "request", "method") == "DELETE":  # as an export since some day lists what is gone
            kind, _, name = entry["request"]["url"].partition("/")
            updated = _at(bundle, "meta", "lastUpdated") or "infinity"
            yield {"type": kind if kind in READERS else "other", "id": name, "updated": updated, "void": True}


def flatten(
    resource: Resource, dataset: VisitsDataset, place: str, known: dict[str, str | None] | None = None
) -> Iterator[Row]:
    """A row for the resource and for each inside it. `place` tells it from others that have no id."""
    if resource["resourceType"] == "Bundle":
        yield from _bundled(resource, dataset, place)
        return
    if resource["resourceType"] not in READERS:
        yield {"type": "other"}
        return
    # `#x` is local to this resource. Only an identifier can tell who a contained patient is.
    own, local, inner = f"{resource['resourceType']}/{resource.get('id') or place}", {}, []
    for part in resource.get("contained") or ():
        name = f"{own}#{part.get('id')}"
        if part.get("resourceType") == "Patient":
            name = _at((part.get("identifier") or [{}])[0], "value")
        local[f"#{part.get('id')}"] = name
        inner += [{**part, "id": name}] if part.get("resourceType") in READERS else []
    known = {**(known or {}), **local, "#": resource.get("id")} if local else known or {}
    meta = {"updated": _at(resource, "meta", "lastUpdated"), "version": _at(resource, "meta", "versionId")}
    for part in (resource, *inner):
        kind, its_id = part["resourceType"], part.get("id")
        try:
            row = READERS[kind](part, lambda reference: _id(reference, known), dataset)
        except (AttributeError, TypeError):
            if kind != "Encounter":
                raise
            row = {"visit_id": its_id, "date": "?"}  # a fault only if a condition refers to it
        yield {"type": kind, "id": its_id, **meta, **row}
