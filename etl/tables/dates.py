"""Dates as people and programs write them. What one cell leaves open, the whole column settles."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from datetime import date, datetime, timedelta

import polars as pl

from attendb.errors import InputError

_YEARS = range(1750, 2301)  # MIMIC shifts its dates by up to three centuries
_EPOCHS = {"excel": date(1899, 12, 30), "sas": date(1960, 1, 1)}
_LAST_SAS_DAY = (date(2050, 1, 1) - _EPOCHS["sas"]).days
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_CLOCK = (
    r"(?i)^(?<day>.+?)[ T:_,]+(?<h>[01]?\d|2[0-3]):(?<m>[0-5]\d)(?::(?<s>[0-6]\d)(?:[.,]\d+)?)?"
    r"\s*(?<half>[AP]M)?\s*(?:Z|UTC|GMT|[+-]\d\d(?::?\d\d)?)?$"
)


def split_clock(cells: pl.Series) -> pl.DataFrame:
    """`day`, still as written, and `seconds` on the local clock. Days are far fewer to read than moments."""
    if not cells.str.contains(r"[:T]|^-?\d+[.,]\d+$|^\d{12}").any():
        return pl.DataFrame({"day": cells}).with_columns(seconds=pl.lit(0, pl.Int32))
    text = cells.str.replace(r"^(\d{8})T?(\d\d)(\d\d)(\d\d)?Z?$", "$1 $2:$3:$4").str.strip_suffix(":")
    parts = text.str.extract_groups(_CLOCK).struct.unnest()
    serial = text.str.extract_groups(r"^(?<whole>\d{5})[.,](?<fraction>\d+)$").struct.unnest()
    hour, minute, second = (pl.col(name).cast(pl.Int32) for name in "hms")
    afternoon = pl.col("half").str.to_uppercase() == "PM"
    hour = pl.coalesce(hour % 12 + 12 * afternoon.cast(pl.Int32), hour)
    return parts.hstack(serial).select(
        day=pl.coalesce("day", "whole", cells),
        seconds=pl.coalesce(
            3600 * hour + 60 * minute + second.fill_null(0),
            (("0." + pl.col("fraction")).cast(pl.Float64) * 86400).round().clip(0, 86399),
            0,
        ).cast(pl.Int32),
    )


@dataclass(frozen=True)
class Day:
    date: date
    short_year: bool = False
    """The year had two digits, so a birth may lie a century earlier."""


_Readings = dict[str, Day]
"""The day that a text means under each `date_format` that allows it; under "" if it needs none."""


def _days(year: str, **orders: tuple[str | int, str | int]) -> _Readings:
    short = len(year) == 2
    full = int(year) + (0 if not short else 2000 if int(year) < 50 else 1900)
    readings = {}
    for name, (month, day) in orders.items():
        try:
            if full in _YEARS:
                readings[name.strip("_").replace("_", "-")] = Day(date(full, int(month), int(day)), short)
        except ValueError:
            continue
    return readings


def _month(name: str) -> int:
    return next((i for i, month in enumerate(_MONTHS, 1) if month.startswith(name.lower())), 0)


def _calendar_readings(text: str) -> _Readings:
    text = re.sub(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* |(?<=\d)(st|nd|rd|th)\b", "", text)
    if found := re.fullmatch(r"(\d{4})[-/. ](\d\d?)[-/. ](\d\d?)|(\d{4})(0\d|1[0-2])(\d\d)", text):
        year, month, day = filter(None, found.groups())
        return _days(year, _=(month, day))
    if found := re.fullmatch(
        r"(\d\d?)(?:[-/]|\. ?)(\d\d?)(?:[-/]|\. ?)(\d{4}|\d\d)|(\d\d)(\d\d)(\d{4})", text
    ):
        first, second, year = filter(None, found.groups())
        return _days(year, day_first=(second, first), month_first=(first, second))
    if found := re.fullmatch(r"(\d\d?)[-/. ]*([A-Za-z]{3,9})[-/., ]*(\d{4}|\d\d)", text):
        return _days(found[3], _=(_month(found[2]), found[1]))
    if found := re.fullmatch(r"([A-Za-z]{3,9})[-/. ]+(\d\d?)[-/, ]+(\d{4}|\d\d)", text):
        return _days(found[3], _=(_month(found[1]), found[2]))
    return {}


def _by_pattern(text: str, pattern: str) -> _Readings:
    try:
        day = datetime.strptime(text, pattern).date()
    except (ValueError, re.error):
        return {}
    return {"": Day(day, "%y" in pattern)} if day.year in _YEARS else {}


def _column_readings(texts: Collection[str], date_format: str, is_birth: bool) -> dict[str, _Readings]:
    readings = {
        text: ("%" in date_format and _by_pattern(text, date_format)) or _calendar_readings(text)
        for text in texts
    }
    numbers = [text for text in texts if re.fullmatch(r"-?[1-9]\d{0,4}|0", text) and not readings[text]]
    years = date_format not in _EPOCHS and all(int(text) in _YEARS for text in numbers)
    # Among written dates, a short number is a placeholder rather than a count of days.
    shortest = 5 if any(readings.values()) and date_format not in _EPOCHS else 1
    for text in [] if years else numbers:
        if len(text) >= shortest and int(text) < 80_000:
            days = {name: epoch + timedelta(int(text)) for name, epoch in _EPOCHS.items()}
            readings[text] = {name: Day(day) for name, day in days.items() if name == "sas" or int(text) > 0}
    for text in texts if is_birth else ():
        if not readings[text] and (found := re.fullmatch(r"(\d{4})(?:-(\d\d))?", text)):
            readings[text] = _days(found[1], _=(found[2] or 1, 1))
    return readings


Locate = Callable[[Collection[str]], str]
"""Where the first of these texts stands, such as "visits.csv, row 3"."""


def _order(readings: list[tuple[str, _Readings]], locate: Locate) -> str:
    day_first = [text for text, days in readings if days.keys() == {"day-first"}]
    month_first = [text for text, days in readings if days.keys() == {"month-first"}]
    cure = 'Set date_format = "day-first" or "month-first"'
    if day_first and month_first:
        raise InputError(
            f"{locate(day_first)} has the day first, but {locate(month_first)} has the month first. "
            f"Correct the dates. Or, to make the others bad rows: {cure}."
        )
    open_dates = [text for text, days in readings if days.get("day-first") != days.get("month-first")]
    if open_dates and not (day_first or month_first):
        raise InputError(
            f"{locate(open_dates)}: the date could have the day or the month first, and no other date "
            f"settles it. {cure}."
        )
    return "month-first" if month_first else "day-first"


def _epoch(readings: list[tuple[str, _Readings]], locate: Locate) -> str:
    numbers = [text for text, days in readings if "sas" in days]
    if any(int(text) > _LAST_SAS_DAY for text in numbers):
        return "excel"
    # Only the gaps between dates are kept, so where all are day numbers their origin does not matter.
    if numbers and any(days and "sas" not in days for _, days in readings):
        raise InputError(
            f"{locate(numbers)}: the date is a day number, which Excel counts from 1900 and SAS from 1960. "
            'Set date_format = "excel" or "sas".'
        )
    return "sas"


def read_days(
    columns: Mapping[str, Collection[str]], date_format: str | None, locate: Locate
) -> dict[str, dict[str, Day]]:
    """The day of each readable text, by column. Under `birth`, a year or a month means its first day."""
    date_format = date_format or ""
    readings = {
        name: _column_readings(texts, date_format, name == "birth") for name, texts in columns.items()
    }
    every = [pair for column in readings.values() for pair in column.items()]
    order = date_format if date_format.endswith("-first") else _order(every, locate)
    epoch = date_format if date_format in _EPOCHS else _epoch(every, locate)
    return {
        name: {
            text: day
            for text, days in column.items()
            if (day := days.get("") or days.get(order) or days.get(epoch))
        }
        for name, column in readings.items()
    }
