"""From staged rows to each patient's visits in order, a batch of whole patients at a time."""

from collections.abc import Iterator
from math import ceil
from pathlib import Path

import polars as pl

from attendb.errors import InputError
from attendb.etl.visits.placing import placed
from attendb.etl.visits.staging import Staging

MAX_HISTORY, MAX_EVENTS = 200_000, 2_000_000
"""Rows of one patient, of diagnoses alone and with other kinds. More than that is an id that stands for many people,
such as `unknown`."""

BATCH_ROWS = 100_000


def _deal(staging: Staging) -> list[Path]:
    """Deal the staged rows by patient into files of about BATCH_ROWS each.

    Unlike a sort or a join in the database, this needs the same memory for any number of rows.
    """
    piles = [staging.folder / f"pile-{i}" for i in range(ceil(staging.staged.total() / BATCH_ROWS))]
    for batch in staging.run("staged_rows").to_arrow_reader(2 * BATCH_ROWS):
        rows = pl.DataFrame(batch).with_columns(pile=pl.col("patient_id").hash() % len(piles))
        for (pile,), part in rows.partition_by("pile", as_dict=True, include_key=False).items():
            content = part.write_ipc(None, compression="lz4").getvalue()
            with piles[pile].open("ab") as file:
                file.write(len(content).to_bytes(8) + content)
    return [pile for pile in piles if pile.exists()]


def _whole_patients(pile: Path, staging: Staging) -> pl.DataFrame:
    rows, most = pl.DataFrame(), MAX_EVENTS if staging.dataset.other_kinds else MAX_HISTORY
    with pile.open("rb") as file:
        while size := int.from_bytes(file.read(8)):
            rows = rows.vstack(pl.read_ipc(file.read(size)))
            if len(rows) > most and len(long := rows.filter(pl.len().over("patient_id") > most)):
                raise InputError(
                    f"{staging.sources[long['source'][0]]}, row {long['line'][0]}: this patient has more than "
                    f"{most:,} rows, the limit. Check that the id column tells patients apart."
                )
    pile.unlink()
    return rows.sort("patient_id")


def usable_events(staging: Staging) -> Iterator[pl.DataFrame]:
    """The events that have a place in a history, in batches of whole patients. The others are reported."""
    for pile in staging.each(_deal(staging), "batches of patients"):
        if len(rows := placed(_whole_patients(pile, staging), staging)):
            yield rows


def ordered_visits(rows: pl.DataFrame, staging: Staging) -> pl.DataFrame:
    """Visits in order of time; each code once a visit, in order of its text.

    Visits of one day stay apart only if the clock orders them all. Else each would pass for another's history.
    """
    day, has_id = pl.col("moment").floor(), pl.col("visit_id").is_not_null()
    times = pl.col("patient_id").first(), pl.col("moment", "instant", "age_days").min()
    if staging.timed:
        rows = rows.with_columns(code=pl.struct("code", "known_at"))
    given = rows.group_by("patient", "visit_id", day=pl.when(~has_id).then(day)).agg(*times, "code")
    clocked = (has_id & (pl.col("moment") > day)).all().over("patient", day)
    keyed = given.with_columns(day=day, tick=pl.when(clocked).then("instant"))
    visits = keyed.group_by("patient", "day", "tick").agg(*times, pl.col("code").explode())
    staging.counts["visits joined to another of their day"] += len(given) - len(visits)
    place, codes = pl.int_range(pl.len(), dtype=pl.Int32), pl.col("code").list.unique().list.sort()
    if staging.timed:  # each code as it was first known
        codes = codes.list.filter(pl.element().struct.field("code").is_first_distinct())

    def count_within(group: pl.Expr, counter: pl.Expr) -> pl.Expr:
        return counter - pl.when(group.is_first_distinct()).then(counter).forward_fill()

    ordered = (
        visits.lazy()
        .sort("patient", "instant", "day")
        .with_columns(codes, visit=place)
        .with_columns(visit_index=count_within(pl.col("patient"), place))
        .select("patient_id", "visit", "visit_index", "age_days", "code")
        .explode("code")
        .select(
            "patient_id",
            "visit_index",
            count_within(pl.col("visit"), place).alias("code_index"),
            "age_days",
            "code",
        )
        .collect()
    )
    return ordered.unnest("code") if staging.timed else ordered


def ordered_days(rows: pl.DataFrame) -> pl.DataFrame:
    """The same for several kinds. A visit is a day, with the events that became known on it in order of time."""
    day = pl.col("known_at").floor().cast(pl.Int32)
    return (
        rows.lazy()
        .select(
            "patient", "patient_id", "known_at", "code", "value", pl.col("kind").fill_null("diagnoses"),
            age_days=pl.when(pl.col("age_days").is_not_null().any().over("patient")).then(day),
        )
        .unique()
        .sort("patient", "known_at", "code", "value")
        .select(
            "patient_id",
            (day.rle_id().over("patient")).cast(pl.Int32).alias("visit_index"),
            pl.int_range(pl.len(), dtype=pl.Int32).over("patient", day).alias("code_index"),
            "age_days", "code", "known_at", "kind", "value",
            time="known_at",
        )
        .collect()
    )  # fmt: skip
