"""Run a mi-RIM model's leave-one-out cases, and log them. A document that is already logged is not redone."""

from collections.abc import Callable
from functools import cache, partial

import polars as pl

from attendb.errors import InputError, StudyError
from attendb.etl.ablation.log import ablation_tables
from attendb.etl.kinds.mirim.features import Features
from attendb.etl.kinds.mirim.settings import Ablation, MirimModel
from attendb.etl.kinds.mirim.trained import load_model, score_stage, text_dataset, train_stage
from attendb.etl.kinds.mirim.training import BATCH
from attendb.etl.runs.results import Result, results_of, tables_with
from attendb.etl.runs.unit import Unit
from attendb.etl.tasks.splits import keeps_splits
from attendb.etl.texts.step import split_documents, stored_documents
from attendb.schema.queries import Connection, append, execute, identifier

_DOCUMENTS = "ablated_document_facts"
_IDENTITY = ["document_key", "document_id", "pathway_id", "split", "content", "model", "dataset", "k"]


def build(unit: Unit, spec: Ablation) -> None:
    workspace, model = unit.workspace, unit.study.models[spec.model]
    assert isinstance(model, MirimModel)
    name = spec.dataset or model.dataset
    own, given = text_dataset(workspace, model.dataset), text_dataset(workspace, name)
    if own.task != given.task:
        raise StudyError(
            f"{unit.key}.dataset: `{spec.model}` does {own.task}, but `{name}` is for {given.task}."
        )
    if untrained := sorted(set(spec.k) - set(model.ks)):
        raise StudyError(
            f"{unit.key}.k: `{spec.model}` has k = {model.ks}. Add {untrained} there, or remove it here."
        )
    dataset, trained = workspace.current("dataset", name)["load"], workspace.current("model", spec.model)
    features = cache(partial(Features.of, model))
    for k in sorted(set(spec.k)) or model.ks:
        weights = trained[train_stage(k)]
        scores = trained[score_stage(k)] if name == model.dataset else None
        unit.stage(
            f"ablate k={k}",
            partial(_ablate, unit, spec, model, k, weights, dataset, scores, features),
            config=spec.model_dump(exclude={"k"}),
            inputs={"weights": weights.details["weights_hash"]},
            after=[weights, dataset, *keeps_splits(scores)],
            resume=True,
        )


def _ablate(
    unit: Unit,
    spec: Ablation,
    model: MirimModel,
    k: int,
    trained: Result,
    dataset: Result,
    scores: Result | None,
    features: Callable[[], Features],
    result: Result,
) -> None:
    workspace, name = unit.workspace, spec.dataset or model.dataset
    chosen = split_documents(workspace, dataset, model.split, scores)
    if spec.split != "all":
        chosen = chosen.filter(split=spec.split)
    if chosen.is_empty():
        raise InputError(f"{unit.key}.split: `{name}` has no document in {spec.split}. Choose another split.")
    chosen = chosen.sort("draw").head(spec.sample or len(chosen)).sort("document_index")
    chosen = chosen.with_columns(
        document_key="document_index", model=pl.lit(spec.model), dataset=pl.lit(name), k=k
    )

    result.details["computed_by"] = [trained.details["weights_hash"], trained.details["settings"]]
    with unit.warehouse.write() as con:
        for earlier in results_of(con, unit.kind, unit.name):
            if earlier.details.get("computed_by") == result.details["computed_by"]:
                _carry_over(con, earlier, result, _pending(con, chosen, result))
        pending = _pending(con, chosen, result)
    result.details["n_run"] = len(pending)
    if pending.is_empty():
        return

    from attendb.models.mirim.ablation import ablate_mirim

    network = load_model(workspace, trained)
    for done, batch in zip(range(0, len(pending), BATCH), pending.iter_slices(BATCH), strict=True):
        documents = [features()(document) for document in stored_documents(workspace, dataset, batch)]
        ablation = ablate_mirim(network, documents, seed=unit.study.seed)
        tables = ablation_tables(ablation, documents, network.config, batch.select(_IDENTITY))
        with unit.warehouse.write() as con:
            for table, rows in tables.items():
                append(con, table, rows, result.id)
        workspace.progress(f"ablating {unit.name}, k = {k}", done + len(batch), len(pending))


def _pending(con: Connection, chosen: pl.DataFrame, result: Result) -> pl.DataFrame:
    logged = con.execute(f"SELECT document_key FROM {_DOCUMENTS} WHERE result_id = ?", [result.id]).pl()
    return chosen.join(logged, on="document_key", how="anti", maintain_order="left")


def _carry_over(con: Connection, earlier: Result, result: Result, pending: pl.DataFrame) -> None:
    """Copy the rows of unchanged documents from an earlier result of the same model, under their new keys."""
    query = (
        f"SELECT content, min(document_key) AS earlier_key FROM {_DOCUMENTS} WHERE result_id = ? GROUP BY ALL"
    )
    same = pending.select(_IDENTITY).join(con.execute(query, [earlier.id]).pl(), on="content")
    con.register("same", same.to_arrow())
    for table in sorted(tables_with(con, "document_key")):
        renewed = "".join(
            f", s.{key} AS {key}" for key in (_IDENTITY if table == _DOCUMENTS else _IDENTITY[:1])
        )
        query = f"""
            INSERT INTO {identifier(table)} BY NAME
            SELECT f.* REPLACE ($result AS result_id{renewed})
            FROM {identifier(table)} AS f INNER JOIN same AS s ON f.document_key = s.earlier_key
            WHERE f.result_id = $earlier"""
        execute(con, query, {"result": result.id, "earlier": earlier.id})
    con.unregister("same")
