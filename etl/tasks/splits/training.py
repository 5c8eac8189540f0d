"""Whom a stored model was trained on.

The ledger keeps keyed hashes of the data that each model was trained from. They tell who is gone, and who only
has a new id.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from attendb.analytics.disclosure.ledger import Ledger, open_ledger
from attendb.errors import StudyError
from attendb.etl.runs import SQL, Draft, Result, Stage, Unit
from attendb.etl.study.base import Retrain, Split
from attendb.etl.tables.values import as_id
from attendb.etl.tasks.splits.shares import Splits
from attendb.schema.queries import Connection, execute, scalar
from attendb.schema.warehouse import Warehouse


@dataclass(frozen=True)
class Kept:
    n_kept: int


_LAST_VISITS = """(patient_id, visit_index) IN (
    SELECT patient_id, max(visit_index) FROM visit_facts WHERE result_id = $dataset GROUP BY ALL)"""
_THE_OTHERS = "patient_id NOT IN (SELECT record_id FROM present)"


def _define_present(
    con: Connection, ledger: Ledger, dataset: int, how: Sequence[Any], knew: pl.DataFrame | None = None
) -> None:
    """`how` ends a row of trained_from.sql. Where the model `knew` a patient's last visit, no other is hashed."""
    seed, train, dev, min_history = how
    Splits(Split.model_construct(train=train, dev=dev)).define(con, dataset, seed)
    texts = scalar(con, "SELECT holds = 'text' FROM load_facts WHERE result_id = $id", id=dataset)
    query = SQL.text("tasks/splits/text_hashes" if texts else "tasks/splits/visit_hashes")
    bound = {"dataset": dataset, "key": ledger.key.hex(), "min_history": min_history, "knew": knew}

    def hashes(chosen: str) -> str:
        return f"WITH events AS (FROM visit_facts WHERE result_id = $dataset AND {chosen}) FROM (\n{query}\n)"

    create = "CREATE OR REPLACE TEMP TABLE present AS"
    if texts or knew is None:
        execute(con, f"{create} {hashes('TRUE')}", bound)
    else:
        execute(con, f"{create} {hashes(_LAST_VISITS)} SEMI JOIN knew USING (with_id)", bound)
        execute(con, f"INSERT INTO present {hashes(_THE_OTHERS)}", bound)


def _knew(ledger: Ledger, checkpoint: str) -> pl.DataFrame:
    knew = ledger.trained(checkpoint)
    assert knew is not None
    return knew.with_row_index("place")


def _compared(con: Connection, name: str, **relations: pl.DataFrame) -> pl.DataFrame:
    """A query that sets what a model `knew` beside `present`."""
    query = SQL.text(f"tasks/splits/{name}", whereabouts="tasks/splits/whereabouts")
    return execute(con, query, relations).pl()


def remember_training(warehouse: Warehouse) -> None:
    """Take each trained model that the ledger does not know to be trained from its dataset as it is now."""
    with warehouse.glance() as con:
        trained = SQL.run(con, "tasks/splits/trained_from").fetchall()
    if not trained:
        return
    latest = "SELECT split, by_id, with_id, without_id FROM present WHERE latest ORDER BY record_id"
    with open_ledger(warehouse) as ledger, warehouse.read() as con:
        for checkpoint, dataset, *how in trained:
            if ledger.trained(checkpoint) is None:
                _define_present(con, ledger, dataset, how)
                ledger.record_trained(checkpoint, con.execute(latest).pl())


def follow_corrections(warehouse: Warehouse, old: int, new: int) -> None:
    """Let each model know its pathways by their corrected content, where it would find them in no other way.

    A correction may change both the content and the id, as from `7.0` to `7`.
    """
    remember_training(warehouse)
    trained = warehouse.frame(SQL.text("tasks/splits/trained_from")).filter(dataset=old)
    for checkpoint, _, *how in trained.rows():
        with open_ledger(warehouse) as ledger, warehouse.read() as con:
            _define_present(con, ledger, old, how)
            were = _compared(con, "known_records", knew=_knew(ledger, checkpoint))
            _define_present(con, ledger, new, how)
            corrected = _compared(con, "corrected_training", were=were.with_columns(as_id(were["record_id"])))
            ledger.record_trained(checkpoint, corrected)


def trained_splits(
    unit: Unit,
    trained: Result,
    checkpoint: str,
    dataset: Result,
    shares: Split,
    retrain: Retrain,
    name: str = "splits",
) -> Splits:
    """The stage that finds those whom a model knew. It stops the run if most of the training data is gone."""

    def build(draft: Draft) -> Kept:
        remember_training(unit.warehouse)
        with open_ledger(unit.warehouse) as ledger, unit.warehouse.read() as con:
            query = "SELECT min(min_history) FROM checkpoint_facts WHERE folder = $name"
            knew, shortest = _knew(ledger, checkpoint), scalar(con, query, name=checkpoint)
            _define_present(
                con, ledger, dataset.id, (unit.settings.seed, shares.train, shares.dev, shortest), knew
            )
            kept, moved = _compared(con, "kept_splits", knew=knew), SQL.frame(con, "tasks/splits/whereabouts")
        gone = len(moved.filter(pl.col("record_id").is_null(), split="train"))
        total = len(knew.filter(split="train"))
        if 2 * gone > total and retrain is False:
            raise StudyError(
                f"{unit.key}: {gone:,} of the {total:,} patients or documents that it was trained on are no longer in "
                'its dataset. Set retrain = true to train it on the present ones, or retrain = "never" to keep it and '
                "score it on them."
            )
        unit.store(draft, kept_split_facts=kept)
        return Kept(len(kept))

    kept = unit.stage(Stage(name, Kept), build, config={}, after=[trained, dataset])
    return Splits(shares, (kept,) if kept.details.n_kept else ())
