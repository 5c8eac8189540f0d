"""When each event became known. The rule is the same for every format, and serves outcomes and kinds beside diagnoses.

Times are *moments*: twice the microseconds since 1970, or since birth in data without dates. A day without a time
may mean any of its hours, so it is the odd number just before the next midnight, and sorts after all its times.
"""

import polars as pl

from attendb.etl.tables.dates import DAY
from attendb.etl.visits.account import Account
from attendb.etl.visits.staging import DEATH, Staging

LONGEST_VISIT = 90
"""Days. An id whose dates lie further apart has been used again, or stands for no visit at all."""
AT_ITS_END = "diagnoses dated at the end of their visit"
WITHOUT_AN_END = "diagnoses whose visit has no end"
OTHERS_WITHOUT_AN_END = "other events whose visit has no end"

_A_DAY = 2 * DAY
_VISIT = ("patient", "stay", "use")
_AHEADS = {"began": "ahead", "ended": "end_ahead", "noted": "noted_ahead"}
_began, _ended, _noted, _stay, _start, _end = map(pl.col, (*_AHEADS, "stay", "start", "end"))
_is_event = pl.col("spelling").is_not_null()
_is_death = pl.col("kind").eq_missing(DEATH)
_is_diagnosis = _is_event & pl.col("kind").is_null()
_is_listed = ~_is_event & ~_is_death


def days(microseconds: pl.Expr) -> pl.Expr:
    """Whole days stay whole, which dividing by a constant does not promise."""
    return microseconds // DAY + (microseconds % DAY) / DAY


def day_of(moment: pl.Expr) -> pl.Expr:
    return moment // _A_DAY


def is_timed(moment: pl.Expr) -> pl.Expr:
    return moment % 2 == 0


def since_origin(moment: pl.Expr) -> pl.Expr:
    """In days. Without a time of day, that is a whole number."""
    micros = pl.when(is_timed(moment)).then(moment // 2).otherwise(day_of(moment) * DAY)
    return days(micros - pl.col("origin") * DAY).clip(0)


def _then(first: pl.Expr, second: pl.Expr) -> pl.Expr:
    """The later of two steps that come in this order. So on one day it is the second, if the first has no time."""
    within = ~is_timed(first) & (day_of(first) == day_of(second))
    return pl.when(within).then(second).otherwise(pl.max_horizontal(first, second))


def _without_midnight(moment: pl.Expr) -> pl.Expr:
    return pl.when(moment % _A_DAY == 0).then(moment + _A_DAY - 1).otherwise(moment)


def _on_one_clock(rows: pl.DataFrame) -> pl.DataFrame:
    """Times with an offset move to the patient's first offset, which is `zone`. Ages move among any dates."""
    living = rows.filter(~_is_death)
    offsets = pl.concat(living.select("patient", at=name, zone=ahead) for name, ahead in _AHEADS.items())
    offsets = offsets.drop_nulls().filter(is_timed(pl.col("at")))
    zones = offsets.group_by("patient").agg(pl.col("zone").sort_by("at", "zone").first())
    rows = rows.join(zones, "patient", "left", maintain_order="left").with_columns(
        among_dates=(pl.col("dated_at").is_not_null() & ~_is_death).any().over("patient")
    )
    by_age = pl.col("dated_at").is_null() & pl.col("among_dates")
    birth = pl.when(by_age).then(pl.col("birth").max().over("patient").cast(pl.Int64)).otherwise(0)

    def shift(name: str) -> pl.Expr:
        micros = ((pl.col("zone") - pl.col(_AHEADS[name])) * DAY).round().cast(pl.Int64)
        return pl.col(name) + pl.when(is_timed(pl.col(name))).then(2 * micros).fill_null(0)

    return rows.with_columns(map(shift, _AHEADS)).with_columns(_began + birth * _A_DAY)


def _with_stays_by_time(rows: pl.DataFrame) -> pl.DataFrame:
    """Without ids, a discharge ends the admission before it. An event is of that stay if it has no time of its own."""
    rows = rows.with_row_index("place")
    at = pl.coalesce(_began, _ended)
    # Without times, a patient who comes and goes on one day does so in that order.
    marks = rows.filter(_is_listed, at.is_not_null()).sort("patient", at, _began.is_null() != is_timed(at))
    is_new = _began.is_not_null() | _ended.shift().is_not_null() | pl.col("patient").is_first_distinct()
    marks = marks.with_columns(stay=is_new.cum_sum().cast(pl.String))
    # What is dated at the moment of a transfer is of the stay that ends.
    transfer = (_began == _ended.shift().over("patient")).fill_null(False)
    starts = marks.select("patient", "stay", start=_began, transfer=transfer).drop_nulls("start")
    events = rows.filter(_is_event, pl.col("kind").fill_null("procedures") == "procedures")
    within = events.select("place", "patient", "began").drop_nulls().sort("patient", "began")
    within = within.join_asof(starts, left_on="began", right_on="start", by="patient", check_sortedness=False)
    within = within.filter(~is_timed(_began) | ((_began == _start) & ~pl.col("transfer")))
    found = pl.concat(part.select("place", "stay") for part in (marks, within))
    return rows.drop("stay").join(found, "place", "left", maintain_order="left")


def _with_visits(rows: pl.DataFrame) -> pl.DataFrame:
    """Each row with its visit's `start` and `end`, whichever of its rows gives them.

    Without an id, rows of one time share a visit. Rows long after an id's first use are of another.
    """
    start = pl.when("is_start").then(_began)
    uses = rows.drop_nulls("stay").group_by("patient", "stay")
    limit = pl.coalesce(start.min(), _began.min()) + LONGEST_VISIT * _A_DAY
    limits = uses.agg(limit=pl.max_horizontal(limit, _ended.filter(_began.le(limit).fill_null(True)).max()))
    is_later = (_began > pl.col("limit")).fill_null(False)
    rows = rows.join(limits, ["patient", "stay"], "left", maintain_order="left")
    rows = rows.with_columns(use=pl.when(_stay.is_null()).then(_began).otherwise(is_later.cast(pl.Int64)))
    telling = rows.filter(pl.col("is_start") | _ended.is_not_null())
    visits = telling.group_by(_VISIT).agg(start=start.min(), end=_ended.max())
    # A visit cannot end before it starts, so that midnight is only a date.
    visits = visits.with_columns(end=pl.when(_end < _start).then(_without_midnight(_end)).otherwise(_end))
    return rows.join(visits, _VISIT, "left", nulls_equal=True, maintain_order="left")


def with_known(rows: pl.DataFrame, staging: Staging) -> pl.DataFrame:
    """Staged rows of whole patients, with the moment at which each was `known`.

    An event is known at its own time. But a diagnosis is coded when its visit ends, and so is a procedure that has
    no time of day, or only that of the visit's start. Any event without a time of its own waits for that end too.
    """
    rows = _on_one_clock(rows)
    by_time = staging.dataset.format == "meds"
    rows = _with_visits(_with_stays_by_time(rows) if by_time else rows)
    is_own = ~pl.col("is_start").fill_null(False)
    own = pl.coalesce(_noted, pl.when(is_own).then(_began))
    is_billed = (pl.col("kind") == "procedures") & (~is_timed(own) | own.eq_missing(_start))
    waits = _is_diagnosis | own.is_null() | is_billed
    # Where nothing else dates it, a year or a month may mean its last day.
    slack = pl.when(pl.coalesce(_start, _noted).is_null()).then("slack").fill_null(0).cast(pl.Int64)
    began = _began + slack * _A_DAY
    at_end = _then(_then(pl.max_horizontal(began, _start), _noted), _end)
    return rows.with_columns(
        known=pl.when(waits).then(at_end).otherwise(_then(pl.when(is_own).then(began), _noted)),
        # MEDS defines its times as those at which events were known.
        is_open=waits & _end.is_null() & _noted.is_null() & (_start.is_not_null() | (not by_time)),
        source_id=pl.when(not by_time).then(_stay),
    )


def count_ends(events: pl.DataFrame, account: Account) -> None:
    is_open = pl.col("is_open") & (account.staging.dataset.format != "delphi")  # which has no visits
    # A day's procedure outside any visit is not early.
    in_visit = _stay.is_not_null() | pl.col("is_start")
    account.count(AT_ITS_END, events, _is_diagnosis & _end.is_not_null())
    account.count(WITHOUT_AN_END, events, _is_diagnosis & is_open)
    account.count(OTHERS_WITHOUT_AN_END, events, ~_is_diagnosis & is_open & in_visit)


def deaths(rows: pl.DataFrame) -> pl.DataFrame:
    """patient and `died`: the last day that is given, at its time if it has one. Midnight is never one."""
    by_age = ~pl.col("among_dates") & pl.col("age_days").is_not_null().any().over("patient")
    birth = pl.col("birth").max().over("patient").cast(pl.Int64)
    origin = pl.when(by_age, pl.col("age_days").is_null()).then(birth).otherwise(0)
    dated = rows.select("patient", died=pl.when(_is_death).then(_without_midnight(_began) - origin * _A_DAY))
    died = pl.col("died")
    return dated.drop_nulls().sort(day_of(died), is_timed(died), died).unique("patient", keep="last")


def stays(rows: pl.DataFrame, staging: Staging) -> pl.DataFrame:
    """patient, visit_id, `began` and `ended`: the visits that the source lists, or else those that its events name."""
    if "stays" in staging.has:
        rows = rows.filter(_is_listed, _stay.is_not_null())
    else:
        names_one = _stay.is_not_null() | pl.col("is_start") | _ended.is_not_null()
        is_chief = pl.col("kind").is_null() | ("diagnoses" not in staging.dataset.events)
        rows = rows.filter(~_is_death, is_chief | names_one)
    began = pl.coalesce(_start, _began, _end)
    # Without an id, rows are of one visit if they end on one day.
    use = pl.when(_stay.is_null()).then(pl.coalesce(_end, began)).when(pl.col("use") > 0).then(began)
    found = rows.with_columns(use=day_of(use), began=began).drop_nulls("began").group_by(_VISIT)
    ended = _then(_began.min(), _end.max())
    return found.agg(_began.min(), ended=ended, visit_id=pl.col("source_id").first()).drop("stay", "use")
