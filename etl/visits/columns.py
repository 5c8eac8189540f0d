"""The columns of a staged row, and how a format's cells become them."""

import polars as pl

from attendb.etl.tables.dates import DAY, split_clock
from attendb.etl.tables.values import as_id, each_distinct

# `source` numbers the file, and `line` is the row in it. `counted` is false for a row's second code, and null for a
# row that is only consulted. A code, a day or a series is the key under which the staging keeps its text.
# `micros` is null without a clock. Only a timed load has `stay`, the visit id as given, `series` and the other times.
SCHEMA = pl.Schema(
    {"source": pl.Int32(), "line": pl.Int64(), "counted": pl.Boolean(), "is_start": pl.Boolean()}
    | dict.fromkeys(("patient_id", "visit_id", "stay", "sex", "label", "kind"), pl.String())
    | dict.fromkeys(("code", "day", "birth", "end_day", "noted_day", "series"), pl.UInt64())
    | dict.fromkeys(("ahead", "end_ahead", "noted_ahead"), pl.Int32())
    | dict.fromkeys(("micros", "end_micros", "noted_micros"), pl.Int64())
    | dict.fromkeys(("age_days", "value"), pl.Float64())
)
_PLACE = ("day", "micros", "age_days", "visit_id", "kind")
_SEXES = {"f": "F", "female": "F", "woman": "F", "8532": "F", "m": "M", "male": "M", "man": "M", "8507": "M"}


def _clock(cells: pl.Series) -> pl.DataFrame:
    """`day`, as written or typed, and what else `split_clock` would find."""
    if cells.dtype == pl.Datetime:
        return pl.DataFrame({"day": cells.dt.date(), "micros": cells.dt.epoch("us") % DAY})
    return cells.to_frame("day") if cells.dtype == pl.Date else each_distinct(cells, split_clock)


def _sex(written: pl.Series) -> pl.DataFrame:
    sex = as_id(written.cast(pl.String))
    return sex.str.to_lowercase().replace_strict(_SEXES, default=sex, return_dtype=pl.String).to_frame()


def looked_up(keys: pl.Series, table: pl.DataFrame) -> pl.DataFrame:
    """The row of `table` that has each `key`, or else nulls."""
    return keys.to_frame("key").join(table, "key", "left", maintain_order="left").drop("key")


def _with_times(frame: pl.DataFrame, table: str) -> pl.DataFrame:
    """What only a timed load keeps. A `series` is the rows of a file that are taken to be timed alike."""
    # Billed procedures have only dates where others have times.
    series, billed = pl.lit(table), "PROCEDURE//ICD"
    if table == "events":
        prefix = pl.col("code").str.splitn("/", 2).struct[0]
        series = pl.when(pl.col("code").str.starts_with(billed)).then(pl.lit(billed)).otherwise(prefix)
    for name in ("end", "noted"):
        if f"{name}_date" in frame:
            frame = frame.hstack(_clock(frame[f"{name}_date"]).select(pl.all().name.prefix(f"{name}_")))
    frame = frame.with_columns(pl.lit(None, SCHEMA[name]).alias(name) for name in _PLACE if name not in frame)
    by_age, age = pl.col("day").is_null(), pl.col("age_days")
    # An event's visit dates it only for want of a time.
    dates_it = (by_age & age.is_null()) | (table != "events")
    return frame.with_columns(
        micros=pl.when(by_age).then((age * DAY).round() % DAY).otherwise("micros"),
        series=pl.when(age.is_not_null(), by_age)
        .then(pl.lit("by age ") + pl.col("kind").fill_null(""))
        .otherwise(series),
        stay="visit_id",
        visit_id=pl.when(dates_it).then("visit_id"),
    )


def staged_form(frame: pl.DataFrame, table: str, timed: bool) -> pl.DataFrame:
    """The frame with the columns of a staged row, in which texts are yet to become keys."""
    frame = frame.hstack(_clock(frame["date"])) if "date" in frame else frame
    frame = _with_times(frame, table) if timed else frame.drop("is_start", strict=False)
    if "birth" in frame:
        frame = frame.with_columns(birth=_clock(frame["birth"])["day"])
    if "sex" in frame:
        frame = frame.with_columns(*each_distinct(frame["sex"], _sex))
    return frame.rename({"_row": "line"})
