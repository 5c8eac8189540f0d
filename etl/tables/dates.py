"""Dates as people and programs write them. What one cell leaves open, the rest of its file settles."""

import re
from collections.abc import Collection, Sequence
from datetime import date, datetime, timedelta
from typing import NamedTuple

import polars as pl

from attendb.errors import InputError

DAY = 86_400_000_000
"""In microseconds."""

_YEARS = range(1750, 2301)  # MIMIC shifts its dates by up to three centuries
_EPOCHS = {"excel": date(1899, 12, 30), "sas": date(1960, 1, 1)}
_LAST_SAS_DAY = (date(2050, 1, 1) - _EPOCHS["sas"]).days
_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_CLOCK = (
    r"(?i)^(?<day>.+?)[ T:_,]+(?<h>[01]?\d|2[0-3]):(?<m>[0-5]\d)(?::(?<s>[0-6]\d)(?:[.,](?<part>\d+))?)?"
    r"\s*(?<half>[AP]M)?\s*(?<utc>Z|UTC|GMT)?(?:(?<sign>[+-])(?<zone_h>\d\d):?(?<zone_m>\d\d)?)?$"
)
# As Parquet and databases give them.
_TYPED = r"(?-u)^\d{4}-\d\d-\d\d[ T]([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d+)?$"
_YEAR_LAST = re.compile(r"(\d\d?)(?:[-/]|\. ?)(\d\d?)(?:[-/]|\. ?)(\d{4}|\d\d)|(\d\d)(\d\d)(\d{4})")
_ORNAMENTS = re.compile(r"(?i)^(mon|tue|wed|thu|fri|sat|sun)[a-z]*[.,]* |(?<=\d)(st|nd|rd|th)\b")
_PARTS = pl.Schema({"day": pl.String(), "micros": pl.Int64(), "ahead": pl.Int32()})
ORDERS = ("day-first", "month-first", "year-first")


def split_clock(cells: pl.Series) -> pl.DataFrame:
    """`day`, still as written. Where a cell gives them, also its time of day in `micros`, and by how many seconds its
    clock is `ahead` of UTC. Days are far fewer to read than moments.
    """
    if cells.count() and cells.str.contains(_TYPED).all():
        micros = cells.str.slice(11).str.to_time("%H:%M:%S%.f", cache=False).cast(pl.Int64) // 1000
        return pl.select(day=cells.str.head(10), micros=micros, ahead=None).cast(_PARTS)
    if not cells.str.contains(r"[:T]|^-?\d+[.,]\d+$|^\d{12}").any():
        return pl.select(day=cells, micros=None, ahead=None).cast(_PARTS)
    cells = cells.str.replace(r"^(-?\d+)\.0$", "$1")
    text = cells.str.replace(r"^(\d{8})T?(\d\d)(\d\d)(\d\d)?(Z|[+-]\d{4})?$", "$1 $2:$3:$4$5")
    parts = text.str.replace(r":(Z|[+-]\d{4})?$", "$1").str.extract_groups(_CLOCK).struct.unnest()
    serial = text.str.extract_groups(r"^(?<whole>\d{5})[.,](?<fraction>\d+)$").struct.unnest()
    hour, minute, second, zone_h, zone_m = (pl.col(x).cast(pl.Int64) for x in (*"hms", "zone_h", "zone_m"))
    afternoon = pl.col("half").str.to_uppercase() == "PM"
    hour = pl.coalesce(hour % 12 + 12 * afternoon.cast(pl.Int32), hour)
    seconds = pl.coalesce(
        3600 * hour + 60 * minute + second.fill_null(0),
        (("0." + pl.col("fraction")).cast(pl.Float64) * 86400).round().clip(0, 86399),
        # Among day numbers with fractions, a whole one is midnight.
        pl.when(pl.col("fraction").is_not_null().any(), cells.str.contains(r"^\d{5}$")).then(0),
    )
    part = pl.col("part").str.head(6).str.pad_end(6, "0").cast(pl.Int64).fill_null(0)
    ahead = (pl.col("sign") + "1").cast(pl.Int32) * (3600 * zone_h + 60 * zone_m.fill_null(0))
    return parts.hstack(serial).select(
        day=pl.coalesce("day", "whole", cells),
        micros=seconds.cast(pl.Int64) * 10**6 + part,
        ahead=pl.coalesce(ahead, pl.when(pl.col("utc").is_not_null()).then(0)).cast(pl.Int32),
    )


class Day(NamedTuple):
    date: date
    short_year: bool = False
    """The year had two digits, so a birth may lie a century earlier."""
    slack: int = 0
    """How many days later it may really be, as only a year or a month was given."""


_Readings = dict[str, Day]
"""The day that a text means under each `date_format` that allows it; under "" if it needs none."""


def _days(year: str, slack: int = 0, **orders: tuple[str | int, str | int]) -> _Readings:
    short = len(year) == 2
    full = int(year) + (0 if not short else 2000 if int(year) < 50 else 1900)
    readings = {}
    for name, (month, day) in orders.items() if full in _YEARS else ():
        try:
            readings[name.strip("_").replace("_", "-")] = Day(date(full, int(month), int(day)), short, slack)
        except ValueError:
            continue
    return readings


def _month(name: str) -> int:
    return next((i for i, month in enumerate(_MONTHS, 1) if month.startswith(name.lower())), 0)


def _calendar_readings(text: str) -> _Readings:
    text = _ORNAMENTS.sub("", text) if text.lower().islower() else text
    if found := re.fullmatch(r"(\d{4})[-/. ](\d\d?)[-/. ](\d\d?)|(\d{4})(0\d|1[0-2])(\d\d)", text):
        year, month, day = filter(None, found.groups())
        return _days(year, _=(month, day))
    if found := _YEAR_LAST.fullmatch(text):
        first, second, year = filter(None, found.groups())
        is_short = len(first + second + year) == 6 and len(year) == 2
        readings = _days(first, year_first=(second, year)) if is_short else {}
        return readings | _days(year, day_first=(second, first), month_first=(first, second))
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


def _column_readings(texts: Collection[str], date_format: str, kind: str) -> dict[str, _Readings]:
    readings = {
        text: ("%" in date_format and _by_pattern(text, date_format)) or _calendar_readings(text)
        for text in texts
    }
    numbers = [text for text in texts if not readings[text] and re.fullmatch(r"-?[1-9]\d{0,4}|0", text)]
    years = date_format not in _EPOCHS and all(int(text) in _YEARS for text in numbers)
    # Among written dates, a short number is a placeholder rather than a count of days.
    shortest = 5 if any(readings.values()) and date_format not in _EPOCHS else 1
    for text in [] if years else numbers:
        if len(text) >= shortest and int(text) < 80_000:
            days = {name: epoch + timedelta(int(text)) for name, epoch in _EPOCHS.items()}
            readings[text] = {name: Day(day) for name, day in days.items() if name == "sas" or int(text) > 0}
    for text in texts if kind != "date" else ():
        if not readings[text] and (found := re.fullmatch(r"(\d{4})(?:-(\d\d))?", text)):
            readings[text] = _days(found[1], slack=30 if found[2] else 365, _=(found[2] or 1, 1))
    return readings


class _Written(NamedTuple):
    file: str
    line: int
    kind: str
    text: str
    days: _Readings


def _first(dates: Sequence[_Written]) -> str:
    return "{}, row {}".format(*min(each[:2] for each in dates))


def _year_first(dates: Sequence[_Written]) -> bool | None:
    """Whether 19-03-25 starts with the year; None if that is open. An impossible date counts against an order,
    and so does a visit in the future."""
    today, losses = date.today(), dict.fromkeys(ORDERS, 0)
    for each in dates:
        for order in ORDERS:
            day = each.days.get(order)
            losses[order] += day is None or (each.kind != "birth" and day.short_year and day.date > today)
    year, other = losses.pop("year-first"), min(losses.values())
    return None if year == other and any("year-first" in each.days for each in dates) else year < other


def _order(dates: Sequence[_Written], given: str | None) -> str:
    """The order of those dates of a file that need one: what they show, or else the `given` one."""
    year_first = _year_first(dates)
    if year_first or (year_first is None and given == "year-first"):
        return "year-first"
    if year_first is None and not given:
        raise InputError(
            f"{_first([each for each in dates if 'year-first' in each.days])}: the date could have its "
            'year first or last. Set date_format = "year-first", "day-first" or "month-first".'
        )
    differing = [each for each in dates if each.days.get("day-first") != each.days.get("month-first")]
    day_first = [each for each in differing if "month-first" not in each.days]
    month_first = [each for each in differing if "day-first" not in each.days]
    if bool(day_first) != bool(month_first):
        return "day-first" if day_first else "month-first"
    cure = 'Set date_format = "day-first" or "month-first"'
    if day_first and not given:
        raise InputError(
            f"{_first(day_first)} has the day first, but {_first(month_first)} has the month first. "
            f"Correct the dates. Or, to make the others bad rows: {cure}."
        )
    if differing and not given:
        raise InputError(
            f"{_first(differing)}: the date could have the day or the month first, and no other date "
            f"in that file settles it. {cure}."
        )
    return given or "day-first"


def _epoch(dates: Sequence[_Written]) -> str:
    numbers = [each for each in dates if "sas" in each.days]
    excel = {each.file for each in numbers if int(each.text) > _LAST_SAS_DAY}
    # Only the gaps between dates are kept, so where all are day numbers their origin does not matter.
    mixed = any(each.days and "sas" not in each.days for each in dates)
    if unclear := [x for x in numbers if ((x.file not in excel and x.kind != "birth") if excel else mixed)]:
        raise InputError(
            f"{_first(unclear)}: the date is a day number, which Excel counts from 1900 and SAS from "
            '1960. Set date_format = "excel" or "sas".'
        )
    return "excel" if excel else "sas"


def read_days(written: pl.DataFrame, date_format: str | None) -> pl.DataFrame:
    """The fields of `Day` for each row, or nulls. Each file settles its own order, as two sites may differ.

    A row is a distinct `text` of a `file`, with the first `line` that has it. Its `kind` is `date`, or else `birth` or
    `onset`, which may be a year or a month.
    """
    form, rows = date_format or "", written["file", "line", "kind", "text"].iter_rows()
    found = {kind: _column_readings({*own["text"]}, form, kind) for (kind,), own in written.group_by("kind")}
    dates = [_Written(file, line, kind, text, found[kind][text]) for file, line, kind, text in rows]
    epoch = form if form in _EPOCHS else _epoch(dates)
    ordered: dict[str, list[_Written]] = {}
    for each in dates:
        if not each.days.keys().isdisjoint(ORDERS):
            ordered.setdefault(each.file, []).append(each)
    given = form if form in ORDERS else None
    # Where only one file has such dates, the setting can only be about it.
    orders = {file: given if given and len(ordered) == 1 else _order(x, given) for file, x in ordered.items()}
    days = (x.days.get(orders.get(x.file, "")) or x.days.get("") or x.days.get(epoch) for x in dates)
    schema = {"date": pl.Date, "short_year": pl.Boolean, "slack": pl.Int32}
    return pl.DataFrame([tuple(day or [None] * 3) for day in days], schema, orient="row")
