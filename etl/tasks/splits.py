"""Whom a stored model is scored on: the present data, in the splits that the model was trained with.

The ledger keeps keyed hashes of the data that each model was trained from. They tell who is gone, and who only
has a new id.
"""

import json
from collections.abc import Sequence

import polars as pl

from attendb.analytics.disclosure.ledger import Ledger, open_ledger
from attendb.errors import StudyError
from attendb.etl.runs.queries import SQL, define_splits
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.study.base import Retrain, Split
from attendb.models.behrt.history import MIN_HISTORY
from attendb.schema.queries import Connection, append, execute, scalar
from attendb.schema.warehouse import Warehouse

_TRAINED = """
    SELECT m.details ->> 'checkpoint', d.result_id, m.seed, m.config -> 'split'
    FROM result_facts AS m JOIN results AS d ON d.kind = 'dataset' AND d.name = (m.config ->> 'dataset')
    WHERE m.kind = 'model' AND m.stage LIKE 'train%' AND m.state <> 'building'"""


def _marks(
    con: Connection, ledger: Ledger, dataset: int, seed: int, split: Split
) -> tuple[str, dict[str, object]]:
    """The query that hashes a dataset, and its parameters."""
    define_splits(con)
    texts = scalar(con, "SELECT EXISTS (FROM document_facts WHERE result_id = $id)", id=dataset)
    query = (
        SQL.text("tasks/text_hashes", placed="tasks/split_documents")
        if texts
        else SQL.text("tasks/visit_hashes")
    )
    parameters = {"dataset": dataset, "seed": seed, "key": ledger.key.hex(), "min_history": MIN_HISTORY}
    return query, {**parameters, "train": split.train, "dev": split.dev, "scores": None}


def remember_training(warehouse: Warehouse) -> None:
    """Take each trained model that the ledger does not know to be trained from its dataset as it is now."""
    with warehouse.read() as con:
        trained = con.execute(_TRAINED).fetchall()
    if not trained:
        return
    with open_ledger(warehouse) as ledger, warehouse.read() as con:
        for checkpoint, dataset, seed, split in trained:
            if ledger.trained(checkpoint) is None:
                query, parameters = _marks(con, ledger, dataset, seed, Split(**json.loads(split)))
                latest = (
                    f"SELECT split, with_id, without_id FROM (\n{query}\n) WHERE latest ORDER BY record_id"
                )
                ledger.record_trained(checkpoint, execute(con, latest, parameters).pl())


def keep_splits(
    unit: Unit, trained: Result, dataset: Result, split: Split, retrain: Retrain, scores: Result
) -> None:
    """Store under `scores` the splits of those who have new ids. Stop if most of the training data is gone."""
    remember_training(unit.warehouse)
    with open_ledger(unit.warehouse) as ledger, unit.warehouse.read() as con:
        knew = ledger.trained(trained.details["checkpoint"])
        assert knew is not None
        query, parameters = _marks(con, ledger, dataset.id, unit.study.seed, split)
        execute(
            con,
            f"CREATE TEMP TABLE marks AS SELECT record_id, with_id, without_id FROM (\n{query}\n)",
            parameters,
        )
        con.register("knew", knew.with_row_index("place").to_arrow())
        found = SQL.frame(con, "tasks/whereabouts")
    gone, total = (
        len(found.filter(pl.col("record_id").is_null(), split="train")),
        len(knew.filter(split="train")),
    )
    if 2 * gone > total and retrain is False:
        raise StudyError(
            f"{unit.key}: {gone:,} of the {total:,} patients or documents that it was trained on are no longer in its "
            'dataset. Set retrain = true to train it on the present ones, or retrain = "never" to keep it and score '
            "it on them."
        )
    # A history may begin with several that the model knew. The one that taught it most decides.
    order = pl.col("split").cast(pl.Enum(["train", "dev", "test"]))
    kept = found.drop_nulls("record_id").group_by("record_id").agg(order.min().cast(pl.String))
    scores.details["n_kept"] = len(kept)
    with unit.warehouse.write() as con:
        append(con, "kept_split_facts", kept, scores.id)


def keeps_splits(scores: Result | None) -> list[Result]:
    """`scores`, if what draws on the model's splits depends on it."""
    return [scores] if scores and scores.details.get("n_kept") else []


def store_scored_patients(
    con: Connection,
    scores: Result,
    dataset: Result,
    seed: int,
    shares: Split,
    splits: Sequence[str],
    size: int | None = None,
) -> None:
    parameters = {"dataset": dataset.id, "seed": seed, "train": shares.train, "dev": shares.dev, "size": size}
    SQL.store(
        con,
        "tasks/scored_patients",
        "scored_facts",
        scores.id,
        **parameters,
        splits=splits,
        min_history=MIN_HISTORY,
    )
