"""Loading an outcome's labels, each with a hash of the history that it asks about."""

from dataclasses import dataclass

import polars as pl

from attendb.etl.outcomes.counts import LEFT_OUT, NOT_ASKED, caution, refuse_unusable, store_counts, tally
from attendb.etl.outcomes.reading import group_columns, read_labels, visit_labels
from attendb.etl.outcomes.settings import OutcomeTable, Period
from attendb.etl.runs import SQL, Draft, Stage, Unit
from attendb.etl.tables.bad_rows import BadRows
from attendb.etl.tables.sources import sources
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.step import LOAD as DATASET
from attendb.schema.queries import Connection

_now = pl.col("now")


@dataclass(frozen=True)
class Labelled:
    threshold: float
    """The default one."""
    period: Period | None = None
    date_format: str | None = None
    dated: bool | None = True
    zone: int | None = None
    """These two are the `Clock` of labels without a dataset."""


LOAD = Stage("load", Labelled, version=2)


def build(unit: Unit, spec: OutcomeTable, source: VisitsDataset | None, has_scores: bool) -> None:
    """`has_scores` is whether a table of scores predicts it."""
    after = [unit.workspace.current("dataset", spec.dataset, DATASET)] if spec.dataset else []
    dataset = after[0].id if after else 0
    if source and not spec.date_format:
        spec = spec.model_copy(update={"date_format": source.date_format})

    def load(draft: Draft) -> Labelled:
        bad_rows, true_rejected, clock = BadRows(spec.bad_rows), 0, None
        patients = unit.warehouse.frame(SQL.text("outcomes/label_patients"), dataset=dataset)
        if spec.event and source:
            rows = visit_labels(unit, spec, source.codes, dataset).join(patients, "patient_id")
        else:
            known = patients if source else None
            rows, true_rejected, clock = read_labels(unit.name, spec, found.tables, known, bad_rows)
        rejected = bad_rows.take()
        counts = {
            "labels read": len(rows) + len(rejected),
            "true labels read": int(rows["label"].sum()) + true_rejected,
            "labels rejected": len(rejected),
            "true labels rejected": true_rejected,
        }
        if source:
            for fate, condition in (NOT_ASKED if spec.event else LEFT_OUT).items():
                counts |= tally(rows.filter(condition)["label"], fate)
                rows = rows.filter(~condition.fill_null(False))
            counts |= tally(rows.filter(split="none")["label"], "in no split")
            counts["patients without a label"] = len(patients) - rows["patient_id"].n_unique()
        # Parquet and pandas write a date as 00:00. Where nothing has another time, that is what it means.
        at_midnight = rows.select((pl.col("timed") & (_now % 1 == 0)).all()).item()
        if source and at_midnight and not patients["has_clock"].any():
            rows = rows.with_columns(timed=False)
        with unit.warehouse.write() as con:
            counts |= _store(con, rows, spec, draft, dataset=dataset, at_midnight=at_midnight)
        store_counts(unit, draft, counts, rejected)
        refuse_unusable(spec, counts)
        caution(draft, spec, counts, rows, has_scores)
        # It may be released, so it must not tell a handful of cases.
        threshold = min(float(f"{max(counts['true labels'], 10) / counts['labels kept']:.1g}"), 0.5)
        return Labelled(threshold, spec.period, spec.date_format, **vars(clock) if clock else {})

    with sources(unit, spec) as found:
        config = spec.model_dump() | {"has_scores": has_scores}
        unit.stage(LOAD, load, config=config, files=found.files, inputs=found.inputs, after=after)


def _store(
    con: Connection, rows: pl.DataFrame, spec: OutcomeTable, draft: Draft, **bound: int
) -> dict[str, int]:
    """Returns its counts."""
    distinct = rows.group_by("patient_id", "now").agg(
        pl.col("label", "timed", "has_ages").max(), pl.col("prediction_time", "lead_days").min()
    )
    given = distinct.with_columns(age_days=pl.when("has_ages").then(_now))
    con.execute("SET asof_loop_join_threshold = 0")  # DuckDB takes an Arrow table for a single row
    SQL.store(con, "outcomes/labels", "label_facts", draft.id, given=given, **bound)
    for column, name in group_columns(spec).items():
        given = rows.select("patient_id", "now", attribute=pl.lit(name), subgroup=column)
        SQL.store(con, "outcomes/label_groups", "label_group_facts", draft.id, given=given)
    counts = SQL.frame(con, "outcomes/label_counts", labels=draft.id, **bound)
    named = counts.rename(lambda name: name.replace("_", " ")).row(0, named=True)
    return {"labels repeated": len(rows) - len(distinct), **named}
