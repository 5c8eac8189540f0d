"""From a dataset's settings to ordered visits, in bounded memory and whatever the order of the rows."""

from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, Protocol, cast

import polars as pl

from attendb.errors import InputError
from attendb.etl.sources.bad_rows import BadRows
from attendb.etl.sources.histories.meanings import settle_codes, settle_dates
from attendb.etl.sources.histories.stage import Stage, spilling_database
from attendb.etl.study.visits import VisitsDataset
from attendb.models.progress import Progress, silent

MAX_HISTORY = 200_000
"""Diagnoses of one patient. More than that is an id that stands for many people, such as `unknown`."""

BATCH_ROWS = 50_000

Part = Literal["visits", "patients", "codes", "rejected", "counts"]

_FAULTS = {
    1: "the diagnosis has no date, nor a visit of this patient that has one. Add the date or the visit",
    2: "the age is negative, or the date lies before the birth. Correct it",
    3: "the age is over 130 years. Correct the age or the birth date, or leave it empty",
}
_ADVICE = {
    "rows rejected": "The view rejected_rows lists them.",
    "rows without a code": "They are left out.",
    "diagnoses unmapped": "Each such code is a token of its own; the view codes lists them.",
    "patients with several birth dates": "The earliest is used.",
}


class _Format(Protocol):
    def files(self, dataset: VisitsDataset) -> list[Path]: ...
    def read(self, dataset: VisitsDataset, stage: Stage) -> None: ...


def _format(dataset: VisitsDataset) -> _Format:
    return cast(_Format, import_module(f"attendb.etl.sources.histories.formats.{dataset.format}"))


def source_files(dataset: VisitsDataset) -> list[Path]:
    """The files that loading the dataset reads."""
    return _format(dataset).files(dataset)


def _whole_patients(stage: Stage) -> Iterator[pl.DataFrame]:
    """The staged diagnoses, sorted once on disk and cut so that no patient spans two batches."""
    held = None
    for batch in stage.run("by_patient", masks_old_age=stage.masks_old_age).to_arrow_reader(BATCH_ROWS):
        rows = pl.DataFrame(batch) if held is None else pl.concat([held, pl.DataFrame(batch)])
        lengths = rows["patient_id"].rle().struct.field("len")
        if (lengths > MAX_HISTORY).any():
            source, line = (
                rows.filter(pl.len().over("patient_id") > MAX_HISTORY).select("source", "line").row(0)
            )
            raise InputError(
                f"{stage.sources[source]}, row {line}: this patient has more than {MAX_HISTORY:,} "
                "diagnoses, the limit. Check that the id column tells patients apart."
            )
        yield rows[: -lengths[-1]]
        held = rows[-lengths[-1] :]
    if held is not None:
        yield held


def _visits(rows: pl.DataFrame) -> pl.DataFrame:
    """Visits in order of time, then of id; each code once a visit, in order of its text."""
    visit = ("patient", "visit_id", "visit_day")
    place = pl.int_range(pl.len(), dtype=pl.Int32)

    def count_within(group: pl.Expr, counter: pl.Expr) -> pl.Expr:
        return counter - pl.when(group.is_first_distinct()).then(counter).forward_fill()

    return (
        rows.lazy()
        .with_columns(patient=pl.col("patient_id").rle_id())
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


def _histories(stage: Stage, tokens: pl.DataFrame) -> Iterator[tuple[Part, pl.DataFrame]]:
    # As members of a sorted Enum, codes group and sort as small integers.
    code = pl.Enum(tokens["code"].unique().sort())
    spellings = tokens.select(pl.col("code").cast(code), "mapped", "unmapped")
    holders = pl.DataFrame(schema={"code": code, "n_patients": pl.UInt32})
    for batch in _whole_patients(stage):
        reason = pl.col("fault").replace_strict(_FAULTS, return_dtype=pl.String)
        stage.report(batch.drop_nulls("fault").with_columns(reason=reason))
        rows = batch.filter(pl.col("fault").is_null())
        if rows.is_empty():
            continue
        stage.progress("diagnoses", stage.counts["diagnoses read"] + len(rows), stage.n_diagnoses)
        rows = rows.hstack(spellings[rows["spelling"]])
        visits = _visits(rows)
        patients = rows.group_by("patient_id", maintain_order=True).agg(pl.col("sex", "births_differ").max())
        starts = visits.filter(code_index=0)
        stage.counts.update(
            {
                "patients": len(patients),
                "patients with several birth dates": int(patients["births_differ"].sum()),
                "visits": len(starts),
                "visits without an age": starts["age_days"].null_count(),
                "diagnoses read": len(rows),
                "diagnoses mapped from the other ICD version": int(rows["mapped"].sum()),
                "diagnoses unmapped": int(rows["unmapped"].sum()),
                "diagnoses repeated within a visit": len(rows) - len(visits),
                "diagnoses stored": len(visits),
            }
        )
        held = visits.group_by("code").agg(n_patients=pl.col("patient_id").n_unique())
        holders = pl.concat([holders, held]).group_by("code").sum()
        yield "visits", visits.cast({"code": pl.String})
        yield "patients", patients.select("patient_id", "sex")
    named = tokens.group_by("code").agg(pl.col("label", "chapter", "unmapped").min())
    yield "codes", named.join(holders.cast({"code": pl.String}), on="code").sort("code")


def _refuse_empty(stage: Stage, dataset: VisitsDataset) -> None:
    counts, where = stage.counts, dataset.path or "the query"
    if not counts["visits"]:
        reasons = "".join(f"; {item}: {n:,}" for item, n in counts.items() if n)
        first = stage.run("rejected_rows").fetchone()
        example = f" The first rejected row is {first[0]}, row {first[1]}: {first[2]}." if first else ""
        raise InputError(f"{where} holds no diagnosis{reasons}. Check the data and the settings.{example}")


def cautions(counts: Mapping[str, int]) -> dict[str, str]:
    """What the user should hear about a load with these counts, by topic."""
    advice = dict(_ADVICE)
    if counts["diagnoses unmapped"] > counts["diagnoses read"] / 2:
        advice["diagnoses unmapped"] = (
            'That is most of them. If the codes are not ICD, set codes = "verbatim"; otherwise check '
            "icd_version, code_separator, missing and, for OMOP, condition_types."
        )
    return {
        item.replace(" ", "_"): f"{item[0].upper()}{item[1:]}: {counts[item]:,}. {cure}"
        for item, cure in advice.items()
        if counts.get(item)
    }


def load_histories(
    dataset: VisitsDataset, scratch: Path, memory_limit: str = "1GB", progress: Progress = silent
) -> Iterator[tuple[Part, pl.DataFrame]]:
    """The dataset in batches, each with the name of the part that it belongs to.

    visits: patient_id, visit_index, code_index, age_days, code; a batch holds whole patients, in order
    patients: patient_id, sex
    codes: code, label, chapter, unmapped, n_patients
    rejected: file, row, reason
    counts: item, n

    Working files go in a private folder under `scratch`, which is removed at the end.
    """
    with (
        TemporaryDirectory(prefix="load-", dir=scratch) as folder,
        spilling_database(folder, memory_limit) as connection,
    ):
        stage = Stage(connection, Path(folder), BadRows(dataset.bad_rows), progress)
        _format(dataset).read(dataset, stage)
        settle_dates(stage, dataset)
        yield from _histories(stage, settle_codes(stage, dataset))
        stage.keep_rejected()
        for batch in stage.run("rejected_rows").to_arrow_reader(BATCH_ROWS):
            stage.counts["rows rejected"] += len(batch)
            yield "rejected", pl.DataFrame(batch)
        _refuse_empty(stage, dataset)
        yield "counts", pl.DataFrame(sorted(stage.counts.items()), schema=["item", "n"], orient="row")


def read_visits(dataset: VisitsDataset, scratch: Path) -> pl.DataFrame:
    """The visits of a dataset that fits in memory."""
    return pl.concat(frame for part, frame in load_histories(dataset, scratch) if part == "visits")
