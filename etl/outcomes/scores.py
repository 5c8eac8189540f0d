"""A table of a model's scores, and the score that each label takes from it."""

from collections.abc import Sequence

import polars as pl

from attendb.errors import InputError
from attendb.etl.outcomes.times import Clock, TimedRows, sift_across
from attendb.etl.tables.dates import DAY
from attendb.etl.tables.values import with_numbers

HEADERS = {
    "probability": ["predicted_boolean_probability", "predicted_probability", "prob"],
    "score": ["risk_score"],
}
_value = pl.col("value")
_moment = (pl.col("now") * DAY).round().cast(pl.Int64)


def read_scores(tables: Sequence[TimedRows], patients: pl.DataFrame | Clock) -> tuple[pl.DataFrame, str]:
    """patient_id, now, timed and value; and whether that is a `probability` or a `score`. An empty cell is no score."""
    parts, scale, timed = [], "", not isinstance(patients, Clock) or patients.dated is not None
    for number, table in enumerate(tables):
        rows = table.read(list(HEADERS), HEADERS, timed)
        given = [name for name in HEADERS if name in rows]
        own = max(given, key=lambda name: (name in table.columns, rows[name].count() > 0))
        if own != (scale := scale or own):
            raise InputError(
                f"{table.source} has a {own}, but {tables[0].source} a {scale}. Give one of them."
            )
        rows = table.placed(_with_values(table, rows.drop_nulls(scale), scale), patients)
        parts.append(rows.select("_row", "patient_id", "now", "timed", value=scale, table=pl.lit(number)))
    torn = (_value.min() < _value.max()).over("patient_id", "now")
    reason = f"another row gives this patient and time another {scale}. Keep one"
    return sift_across(pl.concat(parts), torn, tables, reason), scale


def _with_values(table: TimedRows, rows: pl.DataFrame, scale: str) -> pl.DataFrame:
    cell = pl.col(scale)
    rows = rows.with_columns(cell.str.replace(r"\s*%$", ""), percent=cell.str.ends_with("%"))
    rows = with_numbers(rows, scale, table.source, table.bad_rows)
    if scale == "score":
        return rows
    rows = rows.with_columns(pl.when("percent").then((cell / 100).round(15)).otherwise(cell))
    reason = "`probability` is not between 0 and 1. Correct it, or call the column `score` if it is on another scale"
    return table.sift(rows, {reason: ~cell.is_between(0, 1)})


def with_scores(labels: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
    """Each label with the `value` of its patient's newest score, if that is under 24 hours old.

    Like an event, a score with only a date is known to a label with a time of day from the next midnight. Labels
    that are all at 00:00 count as dates.
    """
    asked = labels.select("timed", patient_id="pathway_id", moment=_moment).with_row_index("place")
    values = pl.repeat(None, len(labels), dtype=pl.Float64, eager=True)
    clocked = (labels["now"] % 1 > 0).any()
    for (timed,), own in asked.sort("moment").group_by("timed"):
        waits = (~pl.col("timed") & (timed and clocked)).cast(pl.Int64) * DAY
        known = scores.select("patient_id", "value", "timed", moment=_moment + waits).sort("moment", "timed")
        found = own.join_asof(known, on="moment", by="patient_id", tolerance=DAY - 1, check_sortedness=False)
        values.scatter(found["place"], found["value"])
    return labels.with_columns(value=values)
