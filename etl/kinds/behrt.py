"""Training BEHRT on a dataset of visits, and scoring it."""

import json
import logging
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

import polars as pl

from attendb.errors import InputError
from attendb.etl.audit.settings import Audit
from attendb.etl.runs.files import file_hash
from attendb.etl.runs.queries import SQL, define_splits
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.runs.workspace import Workspace
from attendb.etl.study.base import Split
from attendb.etl.study.transformers import BehrtModel
from attendb.etl.tasks.splits import keep_splits, store_scored_patients
from attendb.etl.tasks.task import Subject
from attendb.etl.visits.histories import Histories
from attendb.etl.visits.settings import VisitsDataset
from attendb.models.behrt.history import MIN_HISTORY
from attendb.schema.queries import append

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel

log = logging.getLogger("attendb")

WEIGHTS = "model.safetensors"
ENOUGH_PATIENTS = 500  # a rule of thumb; the papers trained on millions


def build(unit: Unit, spec: BehrtModel) -> None:
    workspace = unit.workspace
    dataset = workspace.current("dataset", spec.dataset)["load"]
    codes = cast(VisitsDataset, unit.study.datasets[spec.dataset]).codes
    trained = unit.stage(
        "train",
        lambda result: _train(unit, spec, dataset, result),
        config={
            "kind": spec.kind,
            "dataset": spec.dataset,
            "codes": codes,
            "split": spec.split,
            "behrt": spec.config(),
            **spec.model_dump(include={"seed"}, exclude_none=True),
        },
        # Only the data that it was last trained on counts, so that switching `retrain` on does not by itself retrain.
        recorded={"dataset": dataset.fingerprint},
        usable=lambda result: (
            (checkpoint_folder(workspace, result) / WEIGHTS).is_file()
            and (spec.retrain is not True or result.details["dataset"] == dataset.fingerprint)
        ),
    )
    if trained.details["dataset"] != dataset.fingerprint:
        log.info(
            "model %s: keeps its weights although the data changed; `retrain = true` would not", unit.name
        )
    unit.stage(
        "score",
        lambda result: _score(unit, spec, dataset, trained, result),
        config={"splits": spec.score_splits},
        inputs={"weights": trained.details["weights_hash"]},
        after=[trained, dataset],
    )


def subject(workspace: Workspace, name: str, audit: Audit) -> Subject:
    spec = cast(BehrtModel, workspace.study.models[name])
    own_data = workspace.study.dataset_of(audit) == spec.dataset
    scores = workspace.current("model", name)["score"] if own_data else None
    return replace(checkpoint_subject(workspace, name, spec.split), scores=scores)


def predict(workspace: Workspace, name: str, path: Path) -> pl.DataFrame:
    from attendb.etl.kinds.prediction import predict_new

    return predict_new(workspace, name, path, checkpoint_subject(workspace, name, Split()).load)


def checkpoint_subject(workspace: Workspace, name: str, split: Split) -> Subject:
    """The BEHRT that the model `name` has stored, whether trained here or imported."""
    stored = next((x for x in workspace.current("model", name).values() if "checkpoint" in x.details), None)
    if stored is None:
        raise InputError(
            f"The model `{name}` has no checkpoint yet. Run `attendb run {workspace.path}` first."
        )
    load = partial(load_checkpoint, checkpoint_folder(workspace, stored), workspace.study.device)
    return Subject(stored.details["weights_hash"], load, split)


def load_checkpoint(folder: Path, device: str) -> "AuditedModel":
    from attendb.models.behrt.checkpoint import load_behrt

    return load_behrt(folder, device)


def checkpoint_folder(workspace: Workspace, trained: Result) -> Path:
    return workspace.warehouse.folder / "models" / str(trained.details["checkpoint"])


def _histories(unit: Unit, spec: BehrtModel, dataset: Result, split: str) -> Histories:
    with unit.warehouse.read() as con:
        define_splits(con)
        shares = {"train": spec.split.train, "dev": spec.split.dev}
        return Histories(
            SQL.frame(
                con, "kinds/split_histories", dataset=dataset.id, seed=unit.study.seed, split=split, **shares
            )
        )


def _train(unit: Unit, spec: BehrtModel, dataset: Result, result: Result) -> None:
    from attendb.models.behrt.training import train_behrt

    workspace = unit.workspace
    # Named after the data too: an interrupted training resumes only on the data that it began with.
    checkpoint = workspace.digest(result.fingerprint, dataset.fingerprint)[:16]
    folder = workspace.folder("models", checkpoint)
    train, dev = (_histories(unit, spec, dataset, split) for split in ("train", "dev"))
    usable = sum(len(history.visits) > MIN_HISTORY for history in train)
    if not usable:
        raise InputError(
            f"{unit.key}: none of the {len(train):,} training patients has {MIN_HISTORY + 1} visits, so there is "
            "no next visit to learn. Check the dataset's visit_id or date column, or bring longer histories."
        )
    train_behrt(
        train,
        dev,
        spec.config(),
        seed=unit.study.seed if spec.seed is None else spec.seed,
        folder=folder,
        device=unit.study.device,
        progress=workspace.progress,
    )
    result.details |= {
        "checkpoint": checkpoint,
        "weights_hash": file_hash(folder / WEIGHTS),
        "dataset": dataset.fingerprint,
    }
    if usable < ENOUGH_PATIENTS:
        result.cautions["small_training_set"] = (
            f"The dataset is too small to learn from: only {usable:,} training patients have {MIN_HISTORY + 1} or more "
            "visits. Treat every score and attention weight of this model as noise."
        )
    if all(age is None for history in train for age in history.ages):
        result.cautions["no_ages"] = "The data has no ages, so every visit has the same unknown-age token."
    epochs = json.loads((folder / "training.json").read_text(encoding="utf-8"))["epochs"]
    rows = [
        {"phase": epoch["phase"], "epoch": epoch["epoch"], "metric": metric, "value": float(value)}
        for epoch in epochs
        for metric, value in epoch.items()
        if metric not in ("phase", "epoch") and value is not None
    ]
    with unit.warehouse.write() as con:
        append(con, "epoch_facts", pl.DataFrame(rows), result.id)


def _score(unit: Unit, spec: BehrtModel, dataset: Result, trained: Result, result: Result) -> None:
    """Only new and changed histories are run."""
    keep_splits(unit, trained, dataset, spec.split, spec.retrain, result)
    with unit.warehouse.write() as con:
        define_splits(con)
        store_scored_patients(con, result, dataset, unit.study.seed, spec.split, spec.score_splits)
        SQL.store(
            con,
            "kinds/unchanged_scores",
            "history_score_facts",
            result.id,
            weights=trained.details["weights_hash"],
        )
        pending = SQL.frame(con, "tasks/scored_histories", scores=result.id, dataset=dataset.id, every=False)
    totals = pl.DataFrame()
    if len(pending):
        from attendb.models.behrt.scoring import history_totals

        model = load_checkpoint(checkpoint_folder(unit.workspace, trained), unit.study.device)
        totals = pl.DataFrame(
            {"content": pending["content"].drop_nulls(), **history_totals(model, Histories(pending))}
        )
        totals = totals.unpivot(index="content", variable_name="metric", value_name="total")
    with unit.warehouse.write() as con:
        append(con, "history_score_facts", totals, result.id)
        SQL.store(con, "kinds/mean_scores", "score_facts", result.id)
        query = "SELECT metric, value FROM score_facts WHERE result_id = ? AND split = ?"
        test, dev = (dict(con.execute(query, [result.id, split]).fetchall()) for split in ("test", "dev"))
    held_out = test or dev
    if held_out and held_out["aps"] <= held_out["baseline_aps"]:
        result.cautions["below_baseline"] = (
            f"On held-out patients the model does not beat ranking codes by frequency (APS {held_out['aps']:.3f} "
            f"against {held_out['baseline_aps']:.3f})."
        )
