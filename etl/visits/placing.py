"""Give each event of a batch of whole patients its time, age and visit, from what the other rows say."""

import polars as pl

from attendb.etl.visits.staging import UNDATED, UNUSED, Staging
from attendb.etl.visits.timing import with_ages, with_known

LONGEST_VISIT = 90
"""Days. An id whose dates lie further apart has been used again, or stands for no visit at all."""

_YEAR = 365.24
_ZONES = 14 / 24  # a birth is dated by the local clock, and the first visit may be dated in UTC
_UNREADABLE = "is not a day from 1750 to 2300 in a known form. Write it as 2020-01-31, or set date_format"
_TIMES = ("dated_at", "ahead", "slack", "bad_date")
_VISIT = ("patient", "visit_id")

_is_event = pl.col("spelling").is_not_null()
_has_id = pl.col("visit_id").is_not_null()
_moment = pl.coalesce("dated_at", "age_days")


def _in_use(rows: pl.DataFrame, staging: Staging) -> pl.DataFrame:
    """The diagnoses, their visits and their patients. A fault in any other row is none of ours."""
    used = pl.when(_has_id).then(_is_event.any().over(_VISIT)).otherwise(_is_event.any().over("patient"))
    return staging.leave_out(rows, ~used, UNUSED)


def _with_person(rows: pl.DataFrame, staging: Staging) -> pl.DataFrame:
    """Each row with its patient's birth and sex. An id with two of either may be two people."""
    rows = staging.sift(rows, {f"the birth date {_UNREADABLE}": pl.col("bad_birth")})
    birth, sex = pl.col("birth"), pl.col("sex")
    rows = rows.with_columns(
        two_births=(birth.max() > pl.col("latest_birth").min()).over("patient"),
        two_sexes=((sex == "F").any() & (sex == "M").any()).over("patient"),
    )
    births, sexes, cure = (
        pl.col("two_births"),
        pl.col("two_sexes"),
        "Correct it, or give each person an id of their own",
    )
    faults = {
        f"another row gives this patient another birth date. {cure}": births & birth.is_not_null(),
        f"another row gives this patient the other sex. {cure}": sexes & sex.is_not_null(),
    }
    rows = staging.sift(rows, faults)
    rows = staging.sift(rows, {f"its patient has two birth dates or sexes. {cure}": births | sexes})
    return rows.with_columns(
        birth.max().over("patient"),
        pl.col("short_year").any().over("patient"),
        pl.coalesce(
            pl.when(sex.is_in(["F", "M"])).then(sex).min().over("patient"), sex.min().over("patient")
        ),
        is_listed=(~_is_event & ~_has_id).any().over("patient"),
    )


def _with_age(rows: pl.DataFrame, staging: Staging) -> pl.DataFrame:
    """The rows with their `age` in days, less those in which it or the date is impossible."""
    birth, age = pl.col("birth"), pl.col("age")
    earlier = pl.col("short_year") & (birth.cast(pl.Int32) > pl.col("dated_at"))
    born = pl.when(earlier).then(birth.dt.offset_by("-100y")).otherwise(birth).cast(pl.Int32)
    lived = pl.col("dated_at") - born
    lived = pl.when(lived.is_between(-_ZONES - pl.col("slack"), 0)).then(0).otherwise(lived)
    masked = (age > 290 * _YEAR) & staging.masks_old_age  # MIMIC-III shows 300 where MIMIC-IV shows 91
    rows = rows.with_columns(age=pl.coalesce("age_days", lived).floor())
    rows = rows.with_columns(age=pl.when(masked).then(age - 209 * _YEAR).otherwise(age))
    faults = {
        f"the date {_UNREADABLE}": pl.col("bad_date"),
        f"the end date {_UNREADABLE}": pl.col("bad_end"),
        "the age is negative, or the date lies before the patient's birth. Correct the one that is wrong": age
        < 0,
        "the age is over 130 years. Correct the age or the birth date, or leave it empty": age > 130 * _YEAR,
    }
    return staging.sift(rows, faults)


def _with_visit(diagnoses: pl.DataFrame, encounters: pl.DataFrame, staging: Staging) -> pl.DataFrame:
    """An encounter dates its diagnoses, unless that would move one far into the past."""
    visits = (
        encounters.sort(_moment, nulls_last=True)
        .group_by(_VISIT)
        .agg(pl.col(*_TIMES, "age_days").first(), start=_moment.min(), span=_moment.max() - _moment.min())
    )
    rows = diagnoses.join(visits.with_columns(found=True), _VISIT, how="left", suffix="_visit")
    if staging.staged["encounters"]:
        staging.counts["diagnoses whose visit is not listed"] += len(
            rows.filter(_has_id, pl.col("found").is_null())
        )
    late = (_moment > pl.col("start") + LONGEST_VISIT).fill_null(False)
    dated = pl.col("dated")
    rows = rows.with_columns(dated=((pl.col("span") <= LONGEST_VISIT) & ~late).fill_null(False)).with_columns(
        *(pl.when(dated).then(f"{name}_visit").otherwise(name).alias(name) for name in _TIMES),
        age_days=pl.coalesce(pl.when(dated).then("age_days_visit"), "age_days"),
    )
    reused = _has_id & ~dated & ((_moment.max() - _moment.min()).over(_VISIT) > LONGEST_VISIT)
    rows = rows.with_columns(reused=reused.fill_null(False))
    staging.counts["diagnoses whose visit id is used again"] += int(rows["reused"].sum())
    return rows.with_columns(visit_id=pl.when(~pl.col("reused")).then("visit_id"))


def placed(rows: pl.DataFrame, staging: Staging) -> pl.DataFrame:
    """The usable events, with `moment` on the local clock, `instant` and `age_days`. All count in days."""
    rows = _with_person(_in_use(rows.with_columns(patient=pl.col("patient_id").rle_id()), staging), staging)
    if staging.timed:
        rows = with_known(rows)
    others = _with_age(rows.filter(~_is_event), staging)
    rows = _with_age(_with_visit(rows.filter(_is_event), others.filter(_has_id), staging), staging)
    # An age has a place among dates only through the birth.
    by_birth = pl.col("birth").cast(pl.Int32) + pl.col("age_days")
    among_dates = pl.col("dated_at").is_not_null().any().over("patient")
    rows = rows.with_columns(
        moment=pl.coalesce("dated_at", pl.when(among_dates).then(by_birth).otherwise("age_days"))
    )
    undated = pl.col("moment").is_null()
    if staging.loose_dates:
        rows = staging.leave_out(rows, undated, UNDATED)
    faults = {
        f"its visit id stands for visits over {LONGEST_VISIT} days apart. Give each its own id": undated
        & (pl.col("span") > LONGEST_VISIT),
        "the diagnosis has no date, nor a visit of this patient that has one. Add the date or the visit": undated,
    }
    rows = staging.sift(rows, faults)
    staging.counts["rows kept"] += rows["record"].n_unique() + len(others)
    staging.sources_in_use.update(others["source"].unique())
    ahead = pl.coalesce("ahead", pl.col("ahead").median().over("patient"), 0)
    rows = rows.with_columns(
        instant=(pl.col("moment") - ahead).round(6), age_days=pl.col("age").cast(pl.Int32)
    )
    return with_ages(rows, staging) if staging.timed else rows
