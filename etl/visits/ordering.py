"""From staged rows to each patient's visits in order, a batch of whole patients at a time."""

from collections.abc import Iterator
from math import ceil
from pathlib import Path

import polars as pl

from attendb.errors import InputError
from attendb.etl.visits.staging import Staging

MAX_HISTORY = 200_000
"""Rows of one patient. More than that is an id that stands for many people, such as `unknown`."""

BATCH_ROWS = 100_000

_YEAR = 365.24
_FAULTS = {
    "the diagnosis has no date, nor a visit of this patient that has one. Add the date or the visit": (
        pl.col("moment").is_null()
    ),
    "the age is negative, or the date lies before the birth. Correct it": pl.col("age") < 0,
    "the age is over 130 years. Correct the age or the birth date, or leave it empty": pl.col("age")
    > 130 * _YEAR,
}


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
    rows = pl.DataFrame()
    with pile.open("rb") as file:
        while size := int.from_bytes(file.read(8)):
            rows = rows.vstack(pl.read_ipc(file.read(size)))
            if len(rows) > MAX_HISTORY and len(
                long := rows.filter(pl.len().over("patient_id") > MAX_HISTORY)
            ):
                raise InputError(
                    f"{staging.sources[long['source'][0]]}, row {long['line'][0]}: this patient has more than "
                    f"{MAX_HISTORY:,} rows, the limit. Check that the id column tells patients apart."
                )
    pile.unlink()
    return rows.sort("patient_id")


def _with_ages(rows: pl.DataFrame, masks_old_age: bool) -> pl.DataFrame:
    """The diagnoses, each with what the patient's other rows say. Dates and `moment` count in days."""
    birth, visit_id, is_diagnosis = pl.col("birth"), pl.col("visit_id"), pl.col("spelling").is_not_null()
    encounter = (
        pl.when(~is_diagnosis & visit_id.is_not_null()).then("dated_at").min().over("patient", "visit_id")
    )
    born = pl.when(pl.col("short_year") & (birth.cast(pl.Int32) > pl.col("dated_at")))
    age = pl.col("age")
    masked = (age > 290 * _YEAR) & masks_old_age  # MIMIC-III shows 300 where MIMIC-IV shows 91
    return (
        rows.lazy()
        .with_columns(patient=pl.col("patient_id").rle_id())
        .with_columns(
            pl.col("birth", "sex").min().over("patient"),
            pl.col("short_year").any().over("patient"),
            births_differ=(birth.min() < birth.max()).over("patient"),
            dated_at=pl.coalesce(encounter, "dated_at"),
        )
        .filter(is_diagnosis)
        .with_columns(born=born.then(birth.dt.offset_by("-100y")).otherwise(birth).cast(pl.Int32))
        .with_columns(
            moment=pl.coalesce("dated_at", "age_days"),
            age=pl.coalesce("age_days", pl.col("dated_at") - pl.col("born")).floor(),
        )
        .with_columns(age=pl.when(masked).then(age - 209 * _YEAR).otherwise(age))
        .with_columns(
            age_days=age.cast(pl.Int32, strict=False),
            visit_day=pl.when(visit_id.is_null()).then(pl.col("moment").floor()),
            reason=pl.coalesce(pl.when(fault).then(pl.lit(reason)) for reason, fault in _FAULTS.items()),
        )
        .collect()
    )


def usable_diagnoses(staging: Staging) -> Iterator[pl.DataFrame]:
    """The diagnoses that have a place in a history, in batches of whole patients. The others are reported."""
    for pile in staging.each(_deal(staging), "batches of patients"):
        rows = _with_ages(_whole_patients(pile, staging), staging.masks_old_age)
        staging.report(rows.drop_nulls("reason"))
        if len(usable := rows.filter(pl.col("reason").is_null())):
            yield usable


def ordered_visits(rows: pl.DataFrame) -> pl.DataFrame:
    """Visits in order of time, then of id; each code once a visit, in order of its text."""
    visit = ("patient", "visit_id", "visit_day")
    place = pl.int_range(pl.len(), dtype=pl.Int32)

    def count_within(group: pl.Expr, counter: pl.Expr) -> pl.Expr:
        return counter - pl.when(group.is_first_distinct()).then(counter).forward_fill()

    return (
        rows.lazy()
        .group_by(visit)
        .agg(pl.col("patient_id").first(), pl.col("moment", "age_days").min(), pl.col("code"))
        .sort("patient", "moment", pl.col("visit_id").str.len_bytes(), "visit_id")
        .with_columns(pl.col("code").list.unique().list.sort(), visit=place)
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
