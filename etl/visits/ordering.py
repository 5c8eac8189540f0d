"""From the placed events of a batch to each patient's visits in order.

Pairs of numbers are packed into one, with the first in its upper half. Those group and sort several times faster.
"""

import polars as pl

from attendb.etl.visits.account import Account

HALF = 2**32

_JOINED = "visits joined to another of their day"
_TIMED = ["known", "known_at", "timed", "source_id"]


def packed(first: str, second: pl.Expr) -> pl.Expr:
    return pl.col(first).cast(pl.Int64) * HALF + second


def _place_within(group: str) -> pl.Expr:
    """In rows that are in order of `group`."""
    place = pl.int_range(pl.len(), dtype=pl.Int32)
    return place - pl.when(pl.col(group).ne_missing(pl.col(group).shift())).then(place).forward_fill()


def ordered_visits(rows: pl.DataFrame, account: Account) -> pl.DataFrame:
    """Visits in order of time; each code once a visit, in order of its text.

    Visits of one day stay apart only if the clock orders them all. Else each would pass for another's history.
    """
    staging = account.staging
    day = packed("patient", pl.col("moment").floor().cast(pl.Int64) + HALF // 2)
    times = pl.col("patient", "moment", "instant", "age_days").min()
    carried = ["token", *(_TIMED if staging.timed else [])]
    first_known = {"first": pl.col("known").min()} if staging.for_outcomes else {}
    given = pl.coalesce(-pl.col("visit_id") - 1, day)
    visits = rows.group_by(given=given).agg(times, *carried, **first_known)
    visits = visits.with_columns(day=day, tick=pl.lit(None, pl.Float64))
    account.count(_JOINED, visits)
    if rows["visit_id"].count():
        has_id = pl.col("given") < 0
        clocked = has_id & (pl.col("moment") > pl.col("moment").floor())
        tick: pl.Expr = pl.when(clocked.all().over("day")).then("instant")
        # A later row must not join two earlier visits, so it joins the first to be known.
        if staging.for_outcomes:
            visits, own = visits.sort("first", "instant"), pl.when(clocked).then("instant")
            tick = pl.coalesce(own, own.first(ignore_nulls=True).over("day"))
        visits = visits.group_by("day", tick=tick).agg(times, pl.col(carried).explode())
    account.count(_JOINED, visits, sign=-1)
    visits = visits.sort("patient", pl.coalesce("tick", "instant"), "day").with_row_index("visit")
    codes = visits.select("visit", *carried).explode(carried)
    codes, pair = codes.with_columns(pair=packed("visit", pl.col("token"))), pl.col("pair")
    codes = codes.select(pair, *carried[1:]).sort(pair, *carried[1:])
    codes = codes.filter(pair.ne_missing(pair.shift()))  # each as it was first known
    codes = codes.with_columns(visit=pair // HALF, token=pair % HALF)
    of_visit = visits.select("patient", "age_days", visit_index=_place_within("patient"))[codes["visit"]]
    return codes.hstack(of_visit).select(
        "patient",
        "visit_index",
        _place_within("visit").alias("code_index"),
        "age_days",
        "token",
        *([pl.col("known_at", "timed"), pl.col("source_id").alias("visit_id")] if staging.timed else []),
    )


def ordered_days(rows: pl.DataFrame) -> pl.DataFrame:
    """The same for several kinds. A visit is a day, with the events that became known on it in order of time."""
    day = pl.col("known_at").floor().cast(pl.Int32)
    event = ["patient", "known_at", "token", "value", "timed"]
    rows = rows.select(*event, "has_birth", pl.col("kind").fill_null("diagnoses"), visit_id="source_id")
    rows = rows.sort(*event, "visit_id", "kind").filter(pl.struct(event).is_first_distinct())
    return rows.with_columns(day=packed("patient", day)).select(
        "patient",
        day.rle_id().over("patient").cast(pl.Int32).alias("visit_index"),
        _place_within("day").alias("code_index"),
        pl.when("has_birth").then(day).alias("age_days"),
        pl.col("token", "known_at", "kind", "value", "timed", "visit_id"),
        time="known_at",
    )
