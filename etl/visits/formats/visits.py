"""A table of the user's own: a row for each diagnosis, or a row for each visit with several code columns."""

from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import polars as pl

from attendb.errors import InputError
from attendb.etl.tables.bad_rows import BadRows, Source
from attendb.etl.tables.headers import Wanted
from attendb.etl.tables.table import scan_table
from attendb.etl.tables.values import require, with_icd_version, with_numbers
from attendb.etl.visits.folders import dataset_files, table_files
from attendb.etl.visits.settings import VisitColumn, VisitsDataset
from attendb.etl.visits.staging import Staging

_REQUIRED = ("patient_id", "code")
_OPTIONAL = [name for name in get_args(VisitColumn) if name not in _REQUIRED]


def files(dataset: VisitsDataset) -> list[Path]:
    found = dataset_files(dataset)
    return table_files(found) if dataset.path and dataset.path.is_dir() else found


def _batches(dataset: VisitsDataset, staging: Staging) -> Iterator[tuple[Source, pl.DataFrame]]:
    columns = {str(name): header for name, header in dataset.columns.items()}
    several = ["code"]
    if dataset.url:
        from attendb.etl.tables.database import fetched

        wanted = Wanted(_REQUIRED, _OPTIONAL, columns, several=several)
        for header, frame in fetched(staging.scratch):
            yield "the query", wanted.pick(frame, wanted.places(header, "the query"))
    for path in staging.each(files(dataset)):
        for frame in scan_table(
            path,
            _REQUIRED,
            _OPTIONAL,
            columns=columns,
            several=several,
            sheet=dataset.sheet,
            bad_rows=staging.bad_rows,
            encoding=dataset.encoding,
        ):
            yield path, frame


def _with_age(frame: pl.DataFrame, source: Source, bad_rows: BadRows) -> pl.DataFrame:
    if "age_days" in frame.columns:
        # As a number of days, 12.345 is as likely to be thirty-three years as twelve days.
        reason = "`age_days` could have three decimals or grouped thousands. Write whole days, as in 12345"
        frame = bad_rows.sift(frame, pl.col("age_days").str.contains(r"^[1-9]\d?\.\d{3}$"), source, reason)
        frame = with_numbers(frame, "age_days", source, bad_rows)
    elif "age_years" in frame.columns:
        frame = with_numbers(frame, "age_years", source, bad_rows)
        frame = frame.with_columns(age_days=(pl.col("age_years") * 365.25).ceil())
    return frame.drop("age_years", strict=False)


def _split_codes(frame: pl.DataFrame, separator: str) -> pl.DataFrame:
    cells = pl.col("code") if frame["code"].dtype == pl.String else pl.col("code").list.join(separator)
    return frame.with_columns(
        cells.str.split(separator).list.eval(pl.element().str.strip_chars().replace("", None))
    )


def _emptied(frame: pl.DataFrame, missing: list[str]) -> pl.DataFrame:
    empty = dict.fromkeys(missing)
    lists = pl.col(pl.List(pl.String)).list.eval(pl.element().replace(empty))
    return frame.with_columns(pl.col(pl.String).replace(empty), lists)


def read(dataset: VisitsDataset, staging: Staging) -> None:
    clocks: dict[str, Source] = {}
    for source, batch in _batches(dataset, staging):
        clock = next((name for name in ("date", "age_days") if name in batch.columns), None)
        if clock is None:
            raise InputError(
                f"{source} has neither a column `date` nor `age_days`, so its visits have no order. "
                'Add one, or name yours in the study: columns = { date = "..." }.'
            )
        clocks.setdefault(clock, source)
        if len(clocks) > 1:
            raise InputError(
                f"{clocks['date']} has dates and {clocks['age_days']} only ages. Give both the same."
            )
        frame = _split_codes(batch, dataset.code_separator) if dataset.code_separator else batch
        frame = _emptied(frame, dataset.missing) if dataset.missing else frame
        frame = require(staging.with_a_code(frame), clock, source, staging.bad_rows)
        if "icd_version" in frame.columns:
            frame = with_icd_version(frame, source, staging.bad_rows)
        frame = _with_age(frame, source, staging.bad_rows)
        staging.add("diagnoses", source, frame.rename({"birth_date": "birth"}, strict=False))
