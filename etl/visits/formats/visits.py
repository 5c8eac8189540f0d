"""Tables of the user's own: a row for each event, or a row for each visit with several code columns.

Beside them there may be a table of visits and one of patients, which are known by having no codes.
"""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from attendb.errors import InputError
from attendb.etl.tables.bad_rows import Source
from attendb.etl.tables.files import table_files
from attendb.etl.tables.values import NO_TEXT, with_icd_version
from attendb.etl.visits.events import OTHER_EVENTS, kind_named, token
from attendb.etl.visits.folders import Tables, dataset_files, other_files, stem
from attendb.etl.visits.measures import result
from attendb.etl.visits.people import USUAL_IDS
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staged, Staging

_CODES = ["icd_code", "diagnosis_code", "dx_code", "icd10_code", "icd9_code"]
_STARTS = ["visit_date", "admission_date", "admit_date", "encounter_date"]
_EVENT_DATES = ["diagnosis_date", "event_date"]
_EVENT_TIMES = [
    "result_datetime", "result_date", "storetime", "event_datetime", "event_date", "datetime", "timestamp",
    "lab_date", "charttime", "result_time", "event_time", "time", "diagnosis_date",
]  # fmt: skip
_USUAL = {
    "patient_id": USUAL_IDS,
    "code": [*_CODES, "icd", "dx", "diag", "diagnosis"],
    "date": [*_STARTS, *_EVENT_DATES],
    "age_days": ["age_in_days"],
    "age_years": ["age_in_years"],
    "visit_id": ["encounter_id", "admission_id", "hadm_id"],
    "birth_date": ["dob", "date_of_birth", "birthday", "birth_year", "year_of_birth"],
    "death_date": ["dod", "date_of_death", "deathtime"],
    "sex": ["gender"],
    "icd_version": [],
    "kind": ["event_kind", "event_type"],
}
_IF_TIMED = {
    "date": [],
    "start_date": [*_STARTS, "admission_time", "admittime"],
    "event_date": _EVENT_DATES,
    "end_date": ["discharge_date", "discharge_time", "dischtime", "discharged"],
}
_IF_OTHER_KINDS = {
    "event_date": _EVENT_TIMES,
    "value": ["numeric_value", "result"],
    "text_value": ["result_text"],
    "unit": ["units"],
    "label": ["description"],
}
_DATES = ["date", "start_date", "event_date"]
_REQUIRED = ("patient_id", "code", "date")
_ALONE = [("patient_id", "code", "age_days")]
_AMONG_SEVERAL = [
    *_ALONE,
    *(("patient_id", "visit_id", name) for name in ("code", "date", "age_days")),
    *(("patient_id", name) for name in ("birth_date", "sex", "death_date")),
]


def tables(dataset: VisitsDataset) -> Tables:
    found = dataset_files(dataset)
    return {"any": table_files(found) if dataset.path and dataset.path.is_dir() else found}


def _batches(dataset: VisitsDataset, staging: Staging) -> Iterator[tuple[Source, pl.DataFrame]]:
    paths = staging.tables
    usual = _USUAL | (_IF_TIMED if staging.timed else {}) | (_IF_OTHER_KINDS if dataset.other_kinds else {})
    sets = [_REQUIRED, *(_AMONG_SEVERAL if len(paths) > 1 else _ALONE)]
    dates = _DATES if staging.timed and "date" not in dataset.columns else ["date"]
    optional = [name for name in dict.fromkeys([*usual, *dataset.columns]) if name not in _REQUIRED]
    return staging.scan(
        paths,
        _REQUIRED,
        optional,
        fill=False,
        sheet=dataset.sheet,
        otherwise=[[date if x == "date" else x for x in names] for names in sets for date in dates],
        partial=len(paths) > 1,
        columns=dataset.columns,
        usual=usual,
        several=["code"],
        offers=["sheet", *(f"columns.{name}" for name in _USUAL)],
    )


def _with_one_date(frame: pl.DataFrame) -> pl.DataFrame:
    """Of the three dates, the first that is given places the row. An event's own may tell that it was known later."""
    if not {"start_date", "event_date"} & {*frame.columns}:
        return frame
    date, start, event = (pl.col(name).cast(pl.String) if name in frame else NO_TEXT for name in _DATES)
    is_clock = event.str.contains(r"(?i)^\d\d?:\d\d[:\d. ]*([AP]M)?$")
    event = (
        pl.when(is_clock)
        .then(pl.when(~date.str.contains(":")).then(date + " " + event))
        .when(~event.str.contains(r"^-?\d{1,4}([.,]\d+)?$"))  # a `time` may be a duration
        .then(event)
    )
    return frame.with_columns(
        date=pl.coalesce(date, start, event),
        is_start=date.is_null() & start.is_not_null(),
        noted_date=pl.when(pl.coalesce(date, start).is_not_null()).then(event),
    ).drop("start_date", "event_date", strict=False)


def _split_codes(frame: pl.DataFrame, separator: str, nulls: list[str]) -> pl.DataFrame:
    cells = pl.col("code") if frame["code"].dtype == pl.String else pl.col("code").list.join(separator)
    tidy = pl.element().str.strip_chars().replace(dict.fromkeys(["", *nulls]))
    return frame.with_columns(cells.str.split(separator).list.eval(tidy))


def _table(frame: pl.DataFrame, source: Source, staging: Staging) -> Staged:
    if "code" in frame:
        return "diagnoses"
    # It could also be a table of diagnoses whose header we do not know.
    problem = (
        f"{source} has no column `code`, and is no table of visits or patients that a diagnosis refers to. "
        'Rename the header, or name yours in the study: columns = { code = "..." }.'
    )
    staging.if_unused[staging.source(source)] = problem
    if not {"date", "age_days"}.intersection(frame.columns):
        return "patients"
    if "visit_id" not in frame:
        raise InputError(problem)
    return "encounters"


def _kind_of(source: Source, dataset: VisitsDataset) -> str:
    """Of the rows that give none: the one kind that is asked of a lone table, or else what the file's name says."""
    if len(dataset.events) == 1 and (source == dataset.path or dataset.query):
        return dataset.events[0]
    name = stem(source) if isinstance(source, Path) else ""
    return pl.select(kind_named(pl.lit(name))).item() or "diagnoses"


def _diagnoses(frame: pl.DataFrame, source: Source, dataset: VisitsDataset, staging: Staging) -> pl.DataFrame:
    """Stage the events of other kinds, and return the rest."""
    kind = pl.lit(_kind_of(source, dataset))
    if "kind" in frame and dataset.other_kinds:
        reason = "`kind` is not diagnosis, procedure, drug or lab. Correct it"
        frame = staging.bad_rows.sift(frame, kind_named(pl.col("kind")).is_null(), source, reason)
    if "kind" in frame:  # among diagnoses alone, the column may be about something else
        kind = kind_named(pl.col("kind")).fill_null(kind)
    kind, frame = pl.col("kind"), frame.with_columns(kind=kind)
    person = [name for name in ("_row", "patient_id", "birth", "sex", "death") if name in frame]
    staging.mention(source, frame.filter(~kind.is_in(dataset.events)).select(person))
    frame = staging.leave_out(frame, ~kind.is_in(dataset.events), OTHER_EVENTS)
    if len(events := frame.filter(kind != "diagnoses")):
        if events["code"].dtype != pl.String:  # each code then counts as a row
            rows, events = len(events), events.explode("code")
            staging.counts["rows read"] += len(events) - rows
        code = token(kind, pl.col("code"), pl.col("unit") if "unit" in events else NO_TEXT)
        if "text_value" in events:
            number = pl.col("value") if "value" in events else NO_TEXT
            events = events.with_columns(value=result(number, pl.col("text_value")))
        staging.add("events", source, events.with_columns(code=code).drop("icd_version", strict=False))
    return frame.filter(kind == "diagnoses")


def read(dataset: VisitsDataset, staging: Staging) -> None:
    clocks: dict[str, Source] = {}
    absent = dict(dataset.columns)
    if dataset.path and dataset.path.is_dir():
        staging.passed_over += other_files(dataset_files(dataset))
    for source, batch in _batches(dataset, staging):
        absent = {name: header for name, header in absent.items() if name not in batch}
        frame = _with_one_date(batch).rename({"birth_date": "birth", "death_date": "death"}, strict=False)
        table = _table(frame, source, staging)
        if clock := next((name for name in ("date", "age_days") if name in frame), None):
            clocks.setdefault(clock, source)
        if len(clocks) > 1:
            raise InputError(
                f"{clocks['date']} has dates and {clocks['age_days']} only ages. Give both the same."
            )
        if table == "diagnoses":
            if dataset.code_separator:
                frame = _split_codes(frame, dataset.code_separator, dataset.nulls)
            frame = _diagnoses(staging.with_a_code(frame, source), source, dataset, staging)
        elif table == "patients":  # an age there is not that of any visit
            frame = frame.drop("age_years", "visit_id", strict=False)
        if "icd_version" in frame:
            frame = with_icd_version(frame, source, staging.bad_rows)
        staging.add(table, source, frame.drop("kind", "value", "text_value", "unit", strict=False))
    if absent and staging.sources:
        headers = " or ".join(f"`{header}`" for header in absent.values())
        raise InputError(
            f"No table of {dataset.path} has a column {headers}. Correct `columns` in the study."
        )
