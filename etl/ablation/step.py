"""Run a mi-RIM model's leave-one-out cases, and log them. A document that is already logged is not redone."""

from dataclasses import dataclass, replace
from functools import partial

import polars as pl

from attendb.errors import InputError, StudyError
from attendb.etl.ablation.log import ablation_tables
from attendb.etl.ablation.settings import Ablation
from attendb.etl.kinds.mirim.training import BATCH, StoredMirim
from attendb.etl.runs.queries import SQL
from attendb.etl.runs.stage import Draft, Result, Stage
from attendb.etl.runs.unit import Unit
from attendb.etl.tasks.splits import Splits
from attendb.etl.tasks.text_label import TextLabel
from attendb.etl.texts.step import stored_documents
from attendb.schema.ownership import erased_by
from attendb.schema.queries import Connection, append

_DOCUMENTS = "ablated_document_facts"
_IDENTITY = ["document_key", "document_id", "pathway_id", "split", "content", "model", "dataset", "k"]


@dataclass(frozen=True)
class Ablated:
    computed_by: list[str]
    """The hashes of the model's weights and settings."""
    n_run: int


ABLATE = Stage("ablate", Ablated, ("etl/ablation/*", "etl/tasks/split_*", "etl/texts/stored_documents"))


def build(unit: Unit, spec: Ablation, model: StoredMirim, task: TextLabel) -> None:
    if model.head != task.spec.head:
        raise StudyError(
            f"{unit.key}.dataset: `{spec.model}` does {model.head}, but `{task.name}` is for {task.spec.head}."
        )
    if untrained := sorted(set(spec.k) - set(model.trained)):
        raise StudyError(
            f"{unit.key}.k: `{spec.model}` has k = {list(model.trained)}. Add {untrained} there, or remove it here."
        )
    for k in sorted(set(spec.k)) or model.trained:
        splits = model.splits[k] if task.name == model.dataset else Splits(model.splits[k].shares)
        stage = replace(ABLATE, name=f"ablate k={k}")
        unit.stage(
            stage,
            partial(_ablate, unit, stage, spec, model, k, task, splits),
            config=spec.model_dump(exclude={"k"}),
            inputs={"weights": model.trained[k].details.weights_hash},
            after=[model.trained[k], task.dataset, *splits.kept],
            resume=True,
        )


def _ablate(
    unit: Unit,
    stage: Stage[Ablated],
    spec: Ablation,
    model: StoredMirim,
    k: int,
    task: TextLabel,
    splits: Splits,
    draft: Draft,
) -> Ablated:
    workspace, trained, chosen = unit.workspace, model.trained[k].details, task.split_documents(splits)
    if spec.split != "all":
        chosen = chosen.filter(split=spec.split)
    if chosen.is_empty():
        raise InputError(
            f"{unit.key}.split: `{task.name}` has no document in {spec.split}. Choose another split."
        )
    chosen = chosen.sort("draw").head(spec.sample or len(chosen)).sort("document_index")
    chosen = chosen.with_columns(
        document_key="document_index", model=pl.lit(spec.model), dataset=pl.lit(task.name), k=k
    )

    computed_by = [trained.weights_hash, trained.settings]
    with unit.warehouse.write() as con:
        for earlier in unit.earlier(stage):
            if earlier.details.computed_by == computed_by:
                _carry_over(con, earlier, draft, _pending(con, chosen, draft))
        pending = _pending(con, chosen, draft)
    if len(pending):
        from attendb.models.mirim.ablation import ablate_mirim

        network, dataset = trained.load(workspace), task.dataset
        for done, batch in zip(range(0, len(pending), BATCH), pending.iter_slices(BATCH), strict=True):
            documents = list(map(model.features(), stored_documents(workspace, dataset, batch)))
            ablation = ablate_mirim(network, documents, seed=unit.settings.seed)
            tables = ablation_tables(ablation, documents, network.config, batch.select(_IDENTITY))
            with unit.warehouse.write() as con:
                for table, rows in tables.items():
                    append(con, table, rows, draft.id)
            workspace.progress(f"ablating {unit.name}, k = {k}", done + len(batch), len(pending))
    return Ablated(computed_by, len(pending))


def _pending(con: Connection, chosen: pl.DataFrame, draft: Draft) -> pl.DataFrame:
    logged = con.execute(f"SELECT document_key FROM {_DOCUMENTS} WHERE result_id = ?", [draft.id]).pl()
    return chosen.join(logged, on="document_key", how="anti", maintain_order="left")


def _carry_over(con: Connection, earlier: Result, draft: Draft, pending: pl.DataFrame) -> None:
    """Copy the rows of unchanged documents from an earlier result of the same model, under their new keys."""
    query = (
        f"SELECT content, min(document_key) AS earlier_key FROM {_DOCUMENTS} WHERE result_id = ? GROUP BY ALL"
    )
    con.register(
        "same", pending.select(_IDENTITY).join(con.execute(query, [earlier.id]).pl(), on="content").to_arrow()
    )
    for table in erased_by("document"):
        file = "ablation/unchanged_documents" if table == _DOCUMENTS else "ablation/unchanged_rows"
        SQL.store(con, file, table, draft.id, earlier=earlier.id, logged=table)
    con.unregister("same")
