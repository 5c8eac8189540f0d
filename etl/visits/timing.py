"""When each event became known, to the microsecond. It is worked out for outcomes, and for kinds beside diagnoses."""

import polars as pl

from attendb.etl.visits.staging import Staging

DAY = 86_400_000_000
AT_ITS_END = "diagnoses dated at the end of their visit"
WITHOUT_AN_END = "diagnoses whose visit has no end"

_VISIT = ("patient", "visit_id")
_is_event = pl.col("spelling").is_not_null()


def days(microseconds: pl.Expr) -> pl.Expr:
    """Whole days stay whole, which dividing by a constant does not promise."""
    return microseconds // DAY + (microseconds % DAY) / DAY


def _later(moment: pl.Expr, end: pl.Expr) -> pl.Expr:
    """An end at midnight has no time of day, and so may be any moment of its day."""
    return (
        pl.when((end % DAY == 0) & (moment // DAY == end // DAY))
        .then(end)
        .otherwise(pl.max_horizontal(moment, end))
    )


def with_known(rows: pl.DataFrame) -> pl.DataFrame:
    """Staged rows of whole patients, with `known` on the clock of the patient's first offset, which is `zone`.

    An event is known at the latest of its own time, its visit's start and its visit's end.
    """
    among_dates = pl.col("dated_at").is_not_null().any().over("patient")
    by_age = (pl.col("age_days") * DAY).round().cast(pl.Int64)
    by_age += pl.when(among_dates).then(pl.col("birth").cast(pl.Int64) * DAY).otherwise(0)
    zone = pl.col("ahead").sort_by("began", "ahead").drop_nulls().first().over("patient")
    shift = ((pl.col("zone") - pl.col("ahead")) * DAY).round().cast(pl.Int64).fill_null(0)
    rows = rows.with_columns(zone=zone).with_columns(
        known=_later(pl.coalesce(pl.col("began") + shift, by_age), pl.col("ended") + shift),
        among_dates=among_dates,
    )
    visits = (
        rows.filter(~_is_event, pl.col("visit_id").is_not_null())
        .group_by(_VISIT)
        .agg(over=pl.col("known").max(), has_end=pl.col("ended").is_not_null().any())
    )
    known, over = pl.col("known"), pl.col("over")
    return rows.join(visits, _VISIT, how="left", maintain_order="left").with_columns(
        known=pl.when("has_end").then(_later(known, over)).otherwise(pl.max_horizontal(known, over)),
        has_end=pl.col("has_end").fill_null(False) | pl.col("ended").is_not_null(),
    )


def with_ages(rows: pl.DataFrame, staging: Staging) -> pl.DataFrame:
    """Placed events with `known_at`, in days from the patient's `origin`: their birth, or else their first day."""
    diagnoses = rows.filter(pl.col("kind").is_null())
    staging.counts[AT_ITS_END] += int(diagnoses["has_end"].sum())
    staging.counts[WITHOUT_AN_END] += len(
        diagnoses.filter(~pl.col("has_end"), pl.col("visit_id").is_not_null())
    )
    born = (
        (pl.col("moment").floor() - pl.col("age_days"))
        .sort_by("known", "moment", "age_days")
        .drop_nulls()
        .first()
    )
    origin = pl.coalesce(born, pl.col("known").min() // DAY).over("patient").cast(pl.Int64)
    return rows.with_columns(origin=origin).with_columns(
        known_at=days(pl.col("known") - pl.col("origin") * DAY).clip(0),
        origin=pl.when("among_dates").then("origin"),
        zone=(pl.col("zone") * 86400).round().cast(pl.Int32),
    )
