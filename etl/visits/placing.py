"""Give each event of a batch of whole patients its time, age and visit, from what the other rows say."""

from datetime import date

import polars as pl

from attendb.etl.visits import timing
from attendb.etl.visits.account import Account
from attendb.etl.visits.staging import DEATH, UNDATED, UNUSED, Staging
from attendb.etl.visits.timing import LONGEST_VISIT, day_of, is_timed, since_origin

UNREAD_DEATHS = "deaths whose date cannot be read"
REUSED = "diagnoses whose visit id is used again"

_YEAR = 365.24
_ZONES = 14 / 24  # a birth is dated by the local clock, and the first visit may be dated in UTC
_UNREADABLE = "is not a day from 1750 to 2300 in a known form. Write it as 2020-01-31, or set date_format"
_TIMES = ("dated_at", "ahead", "slack", "bad_date")

_is_event = pl.col("spelling").is_not_null()
_has_id = pl.col("visit_id").is_not_null()
_moment = pl.coalesce("dated_at", "age_days")


def is_in_use(patient: str) -> pl.Expr:
    """Of the diagnoses, their visits and their patients. A fault in any other row is none of ours."""
    of_visit, of_patient = _is_event.any().over(patient, "visit_id"), _is_event.any().over(patient)
    return pl.when(_has_id).then(of_visit).otherwise(of_patient)


def _in_use(rows: pl.DataFrame, account: Account) -> pl.DataFrame:
    rows = rows.drop_nulls("counted")
    has_visits = "encounters" in account.staging.has
    used = is_in_use("patient") if has_visits else _is_event.any().over("patient")
    return account.leave_out(rows, ~used, UNUSED)


def _with_person(rows: pl.DataFrame, account: Account) -> pl.DataFrame:
    """Each row with its patient's birth and sex. An id with two of either may be two people."""
    rows = account.sift(rows, {f"the birth date {_UNREADABLE}": pl.col("bad_birth")})
    birth, sex = pl.col("birth"), pl.col("sex")
    rows = rows.with_columns(female=sex == "F", male=sex == "M").with_columns(
        two_births=birth.max().over("patient").cast(pl.Int32) > pl.col("latest_birth").min().over("patient"),
        two_sexes=pl.col("female").any().over("patient") & pl.col("male").any().over("patient"),
    )
    births, sexes = pl.col("two_births"), pl.col("two_sexes")
    cure = "Correct it, or give each person an id of their own"
    faults = {
        f"another row gives this patient another birth date. {cure}": births & birth.is_not_null(),
        f"another row gives this patient the other sex. {cure}": sexes & sex.is_not_null(),
    }
    rows = account.sift(rows, faults)
    rows = account.sift(rows, {f"its patient has two birth dates or sexes. {cure}": births | sexes})
    rows = rows.with_columns(
        birth.max().over("patient"),
        pl.col("short_year").any().over("patient"),
        is_listed=(~_is_event & ~_has_id).any().over("patient"),
    )
    return rows.drop("female", "male", "two_births", "two_sexes", "latest_birth", "bad_birth")


def _born(before: pl.Expr) -> pl.Expr:
    birth = pl.col("birth")
    earlier = pl.col("short_year") & (birth.cast(pl.Int32) > before)
    return pl.when(earlier).then(birth.dt.offset_by("-100y")).otherwise(birth).cast(pl.Int32)


def _with_age(rows: pl.DataFrame, staging: Staging) -> pl.DataFrame:
    """The rows with their `age` in days."""
    age, dated_at = pl.col("age"), pl.col("dated_at")
    lived = dated_at - (_born(dated_at) if rows["short_year"].any() else pl.col("birth").cast(pl.Int32))
    lived = pl.when(lived.is_between(-_ZONES - pl.col("slack"), 0)).then(0).otherwise(lived)
    masked = (age > 290 * _YEAR) & (staging.dataset.format == "mimic")  # III shows 300 where IV shows 91
    rows = rows.with_columns(age=pl.coalesce("age_days", lived).floor())
    return rows.with_columns(age=pl.when(masked).then(age - 209 * _YEAR).otherwise(age))


def _possible(rows: pl.DataFrame, account: Account) -> pl.DataFrame:
    """The rows with their `age`, less those in which it or a date is impossible."""
    early, late = pl.col("age") < 0, pl.col("age") > 130 * _YEAR
    faults = {
        f"the date {_UNREADABLE}": pl.col("bad_date"),
        f"the end date, or the event's own, {_UNREADABLE}": pl.col("bad_end"),
        "the age is negative, or the date lies before the patient's birth. Correct the one that is wrong": early,
        "the age is over 130 years. Correct the age or the birth date, or leave it empty": late,
    }
    return account.sift(_with_age(rows, account.staging), faults)


def _with_visit(diagnoses: pl.DataFrame, encounters: pl.DataFrame, account: Account) -> pl.DataFrame:
    """An encounter dates its diagnoses, unless that would move one far into the past."""
    staging = account.staging
    listed = encounters.sort(_moment, *_TIMES, "age_days", nulls_last=True).group_by("visit_id")
    first, span = _moment.min(), _moment.max() - _moment.min()
    visits = listed.agg(pl.col(*_TIMES, "age_days").first(), first=first, span=span, found=True)
    rows = diagnoses.join(visits, "visit_id", "left", suffix="_visit", maintain_order="left")
    if "encounters" in staging.has:
        account.count("diagnoses whose visit is not listed", rows, _has_id & pl.col("found").is_null())
    # In FHIR a condition's own time is its onset, which may lie long before its encounter, or after.
    late = (_moment > pl.col("first") + LONGEST_VISIT).fill_null(False) & (not staging.loose_dates)
    own_age = pl.when(~(pl.col("dated") & staging.loose_dates)).then("age_days")
    dated = pl.col("dated")
    rows = rows.with_columns(dated=((pl.col("span") <= LONGEST_VISIT) & ~late).fill_null(False)).with_columns(
        *(pl.when(dated).then(f"{name}_visit").otherwise(name).alias(name) for name in _TIMES),
        age_days=pl.coalesce(pl.when(dated).then("age_days_visit"), own_age),
    )
    # For outcomes, no later row may change a history.
    last = _moment if staging.for_outcomes else _moment.max().over("visit_id")
    reused = _has_id & ~dated & (last - _moment.min().over("visit_id") > LONGEST_VISIT)
    rows = rows.with_columns(reused=reused.fill_null(False))
    account.count(REUSED, rows, pl.col("reused"))
    return rows.with_columns(visit_id=pl.when(~pl.col("reused")).then("visit_id"))[*diagnoses.columns, "span"]


def _events(rows: pl.DataFrame, account: Account) -> pl.DataFrame:
    staging = account.staging
    others, rows = _possible(rows.filter(~_is_event), account), rows.filter(_is_event)
    if "visit_id" in staging.has:
        rows = _with_visit(rows, others.filter(_has_id), account)
    else:
        account.count(REUSED, rows.clear())
    rows = _possible(rows, account)
    # An age has a place among dates only through the birth.
    by_birth = pl.col("birth").cast(pl.Int32) + pl.col("age_days")
    among_dates = pl.col("dated_at").is_not_null().any().over("patient")
    by_age = pl.when(among_dates).then(by_birth).otherwise("age_days")
    rows = rows.with_columns(moment=pl.coalesce("dated_at", by_age))
    undated = pl.col("moment").is_null() | (pl.col("known").is_null() if staging.timed else False)
    if staging.loose_dates:
        rows = account.leave_out(rows, undated, UNDATED)
    spread = undated & (pl.col("span") > LONGEST_VISIT if "span" in rows else False)
    faults = {
        f"its visit id stands for visits over {LONGEST_VISIT} days apart. Give each its own id": spread,
        "the diagnosis has no date, nor a visit of this patient that has one. Add the date or the visit": undated,
    }
    rows = account.sift(rows, faults)
    for kept in (rows, others):
        account.count("rows kept", kept, pl.col("counted"))
    ahead = pl.coalesce("ahead", pl.col("ahead").median().over("patient"), 0) if rows["ahead"].count() else 0
    instant = (pl.col("moment") - ahead).round(6)
    return rows.with_columns(instant=instant, age_days=pl.col("age").cast(pl.Int32))


def _sexes(rows: pl.DataFrame) -> pl.DataFrame:
    """patient and sex. `F` and `M` prevail over any other word."""
    told = rows.select("patient", "sex").drop_nulls().unique()
    return told.sort(~pl.col("sex").is_in(["F", "M"]), "sex").unique("patient", keep="first")


def _people(rows: pl.DataFrame, events: pl.DataFrame, staging: Staging) -> pl.DataFrame:
    """Each patient's `origin`: their birth, or else their first day. Those whose events were all bad have none."""

    def born(order: str) -> pl.Expr:
        day = pl.col("moment").floor() - pl.col("age").cast(pl.Int32)
        return day.sort_by(order, "moment", "age").first(ignore_nulls=True)

    placed = events.group_by("patient").agg(born=born("known"), first=day_of(pl.col("known").min()))
    listed = rows.filter(~_is_event).with_columns(pl.col("birth", "short_year").max().over("patient"))
    age = pl.col("age").clip(0, 130 * _YEAR)
    moment = pl.when("among_dates").then("dated_at").otherwise("age_days")
    listed = _with_age(listed, staging).with_columns(age, moment=pl.when(age == pl.col("age")).then(moment))
    told = listed.group_by("patient").agg(
        sex_told=pl.col("sex").min(),
        born=pl.coalesce(born("moment"), _born(pl.lit(date.today()).cast(pl.Int32)).max()),
        first=day_of(pl.col("began").filter(pl.col("kind").ne_missing(DEATH)).min()),
    )
    everyone = rows.group_by("patient").agg(
        pl.col("zone", "among_dates").first(),
        by_age=pl.col("age_days").is_not_null().any() & ~pl.col("among_dates").first(),
        had_events=_is_event.any(),
    )
    people = everyone.join(placed, "patient", "left").join(told, "patient", "left", suffix="_told")
    birth = pl.when("by_age").then(0).otherwise(pl.coalesce("born", "born_told"))
    return people.filter(pl.col("first").is_not_null() | ~pl.col("had_events")).with_columns(
        origin=pl.coalesce(birth, pl.min_horizontal("first", "first_told")).cast(pl.Int64),
        has_birth=birth.is_not_null(),
    )


def placed(rows: pl.DataFrame, account: Account) -> tuple[pl.DataFrame, dict[str, pl.DataFrame]]:
    """The events, and the other tables by name. `rows` are in order of `patient`. No two patients share a visit.

    An event gains `moment` on the local clock, `instant` and `age_days`, in days; if timed, `known_at` and `timed`.
    """
    staging = account.staging
    rows = timing.with_known(rows, staging) if staging.timed else rows
    used = _with_person(_in_use(rows, account), account)
    events = _events(used.drop("sex"), account)
    sexes = events.select(pl.col("patient").unique()).join(_sexes(used), "patient", "left")
    if staging.timed:
        timing.count_ends(events, account)
        people, known = _people(rows, events, staging), pl.col("known")
        events = events.join(people["patient", "origin", "has_birth"], "patient", maintain_order="left")
        events = events.with_columns(known_at=since_origin(known), timed=is_timed(known))
    if not staging.for_outcomes:
        return events, {"patient_facts": sexes}
    account.count(UNREAD_DEATHS, rows, pl.col("bad_date") & (pl.col("kind") == DEATH))
    account.count("patients without an event", people, ~pl.col("had_events"))
    died, ended = pl.col("died"), pl.col("ended")
    patients = people.join(sexes, "patient", "left").join(timing.deaths(rows), "patient", "left")
    patients = patients.select(
        "patient",
        pl.coalesce("sex", "sex_told"),
        "has_birth",
        origin=pl.when(~pl.col("by_age")).then("origin"),
        zone=(pl.col("zone") * 86400).round().cast(pl.Int32),
        died_at=since_origin(died),
        died_timed=is_timed(died),
    )
    times = {"began_at": since_origin(pl.col("began")), "ended_at": since_origin(ended)}
    stays = timing.stays(rows, staging).join(people, "patient")
    stays = stays.select("patient", "visit_id", **times, ended_timed=is_timed(ended))
    account.count("deaths", patients, pl.col("died_at").is_not_null())
    return events, {"patient_facts": patients, "stay_facts": stays.sort("patient", "began_at", "ended_at")}
