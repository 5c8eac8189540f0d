"""Tables whose rows name a patient and a time, as those of labels and of scores do."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import polars as pl

from attendb.etl.outcomes.settings import TimedTable
from attendb.etl.tables.bad_rows import BadRows, Table
from attendb.etl.tables.dates import DAY, read_days, split_clock
from attendb.etl.tables.table import read_table
from attendb.etl.tables.values import NULL_WORDS, ROUNDED_ID, require, with_numbers
from attendb.etl.visits.people import PATIENT_IDS
from attendb.etl.visits.timing import days

SLICE_ROWS = 100_000
"""Steps that take much memory for each row take this many at a time."""
_TIMES = ["prediction_date", "index_time", "index_date", "datetime", "timestamp", "time", "date"]
_USUAL = PATIENT_IDS | {"prediction_time": _TIMES, "age_days": ["age_in_days"]}
_patient, _has_ages = pl.col("patient_id"), pl.col("has_ages")
_ROUNDED = "the id was saved as a rounded number, like 1.23457E+17, and may be another's. Export ids as text"
_NO_DATE = pl.lit(None, pl.Datetime("us"))
_ahead, _zone, _dated = pl.col("ahead"), pl.col("zone"), pl.col("origin").is_not_null()


@dataclass(frozen=True)
class TimedRows:
    """One table, and how it is read. `known` names what its times must agree with, for messages."""

    source: Table
    spec: TimedTable
    columns: Mapping[Any, str]
    bad_rows: BadRows
    known: str

    def read(self, values: Sequence[str], usual: Mapping[str, list[str]], needs_time: bool) -> pl.DataFrame:
        """Its cells, with a patient and one of the `values`. `usual` has the other headers of each column."""
        usual, times = {**_USUAL, **usual}, [["prediction_time"], ["age_days"]] if needs_time else [[]]
        needed = [["patient_id", *time, value] for value in values for time in times]
        return read_table(
            self.source,
            needed[0],
            [name for name in {**usual, **self.columns} if name not in needed[0]],
            otherwise=needed[1:],
            columns=self.columns,
            usual=usual,
            offers=["sheet", *(f"columns.{column}" for column in usual)],
            nulls=NULL_WORDS,
            sheet=self.spec.sheet,
            encoding=self.spec.encoding,
            bad_rows=self.bad_rows,
        )

    def sift(self, rows: pl.DataFrame, faults: Mapping[str, pl.Expr]) -> pl.DataFrame:
        for reason, fault in faults.items():
            rows = self.bad_rows.sift(rows, fault, self.source, reason)
        return rows

    def dated(self, rows: pl.DataFrame) -> bool:
        """Whether its times are dates. Otherwise they are ages."""
        has_dates = "prediction_time" in rows and rows["prediction_time"].count() > 0
        return "age_days" not in rows or (has_dates and "age_days" not in self.columns)

    def placed(self, rows: pl.DataFrame, patients: "pl.DataFrame | Clock") -> pl.DataFrame:
        """The rows with `now`, which counts as `known_at` does, `timed`, and `prediction_time` as a date.

        They gain the columns of `patients`, such as `origin` and `zone`. An `event_time` is counted like `now`.
        """
        rows = require(rows, "patient_id", self.source, self.bad_rows)
        rows = self.sift(rows, {_ROUNDED: _patient.str.contains(ROUNDED_ID)})
        if isinstance(patients, Clock):
            if patients.dated is None:
                return self._timeless(rows)
            patients = patients.patients(rows)
        dated = "age_days" not in rows or (self.dated(rows) and patients["origin"].count() > 0)
        column, place = ("prediction_time", self._by_date) if dated else ("age_days", self._by_age)
        rows = require(rows, column, self.source, self.bad_rows)
        rows = rows.join(patients, "patient_id", "left", maintain_order="left")
        if "event_time" in rows:
            rows = place(rows, "event_time").with_columns(event_time="now", event_timed="timed")
        return place(rows, column).drop("age_days", strict=False)

    def _timeless(self, rows: pl.DataFrame) -> pl.DataFrame:
        reason = "the patient has several rows, and the labels have no time. Give both a `prediction_time`"
        rows = self.sift(rows, {reason: _patient.is_duplicated()}).drop("event_time", strict=False)
        return rows.with_columns(now=0.0, timed=False, has_ages=False, prediction_time=_NO_DATE)

    def _by_age(self, rows: pl.DataFrame, column: str) -> pl.DataFrame:
        """Whole numbers throughout are days. In any other column, a whole number is midnight."""
        age = pl.col(column)
        faults = {
            f"`{column}` is under 0 or over 130 years. Correct it": ~age.is_between(0, 130 * 365.25),
            f"{self.known} has no ages for this patient. Give `prediction_time` instead": _dated & ~_has_ages,
        }
        return self.sift(with_numbers(rows, column, self.source, self.bad_rows), faults).with_columns(
            now=days((age * DAY).round().cast(pl.Int64)),
            timed=(age % 1 > 0).any(),
            **({"prediction_time": _NO_DATE} if column == "age_days" else {}),
        )

    def _by_date(self, rows: pl.DataFrame, column: str) -> pl.DataFrame:
        cells = rows[column]
        parts = (split_clock(cells.slice(at, SLICE_ROWS)) for at in range(0, len(cells) + 1, SLICE_ROWS))
        clock = pl.concat(part.cast({"day": pl.Categorical}) for part in parts).cast({"day": pl.String})
        rows = rows.with_columns(*clock, timed=clock["micros"].is_not_null())
        texts = rows.select(file=pl.lit(str(self.source)), line="_row", kind=pl.lit("date"), text="day")
        texts = texts.drop_nulls().unique("text", keep="first")
        dates = read_days(texts, self.spec.date_format)["date"].cast(pl.Int64)
        day = pl.col("day").replace_strict(texts["text"], dates, default=None, return_dtype=pl.Int64)
        rows = rows.with_columns(written=day * DAY + pl.col("micros").fill_null(0))
        written, offset = pl.col("written"), "an offset such as +01:00"
        unread = written.is_null() & pl.col(column).is_not_null()
        extra_offset = pl.col("has_clock") & _zone.is_null() & _ahead.is_not_null()
        no_offset = pl.col("timed") & _zone.is_not_null() & _ahead.is_null()
        only_ages = ~_dated & _has_ages
        faults = {
            f"`{column}` is not a day from 1750 to 2300 in a known form. Write it as 2020-01-31 08:30, or set "
            "date_format": unread,
            f"{self.known} has ages but no dates for this patient. Give `age_days` instead": only_ages,
            f"the time has {offset}, and those of {self.known} have none. Write both on one clock": extra_offset,
            f"the times of {self.known} have {offset}, and this has none. Add it": no_offset,
        }
        shift = (_zone - _ahead).cast(pl.Int64).fill_null(0) * 10**6
        now = days(written - pl.col("origin").cast(pl.Int64).fill_null(0) * DAY + shift)
        rows = self.sift(rows, faults).with_columns(written.cast(pl.Datetime("us")).alias(column), now=now)
        return rows.drop("day", "ahead", "micros", "written")


def sift_across(rows: pl.DataFrame, bad: pl.Expr, tables: Sequence[TimedRows], reason: str) -> pl.DataFrame:
    """For a fault that rows of several `tables` may share. The column `table` has the number of each row's."""
    rows = rows.with_columns(bad=bad)
    for (number,), own in rows.filter("bad").group_by("table", maintain_order=True):
        tables[number].bad_rows.report(tables[number].source, own["_row"], reason)
    return rows.filter(~pl.col("bad")).drop("bad", "table", "_row")


@dataclass(frozen=True)
class Clock:
    """How labels without a dataset count time: in ages, or else in days from 1970 at the offset `zone`."""

    dated: bool | None
    """None if they have no time at all, and so one label for each patient."""
    zone: int | None

    @classmethod
    def of(cls, table: TimedRows, rows: pl.DataFrame) -> Self:
        if "prediction_time" not in rows and "age_days" not in rows:
            return cls(None, None)
        if not table.dated(rows):
            return cls(False, None)
        return cls(True, 0 if split_clock(rows["prediction_time"].head(10_000))["ahead"].count() else None)

    def patients(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Whoever the rows name, as label_patients.sql would give them."""
        return rows.select(
            _patient.unique(),
            origin=pl.lit(0 if self.dated else None, pl.Int32),
            zone=pl.lit(self.zone, pl.Int32),
            has_ages=pl.lit(not self.dated),
            has_clock=pl.lit(True),
        )
