"""A Hugging Face classifier: settle which weights it has, check that it can be audited, and score it."""

from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

import polars as pl

from attendb.errors import InputError
from attendb.etl.audit.settings import Audit
from attendb.etl.kinds.pretrained import ALL_HELD_OUT, score_stage, text_labels
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.runs.workspace import Workspace
from attendb.etl.study.transformers import TransformersModel
from attendb.etl.tasks.task import Subject

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel

# What a Trainer leaves beside a model to go on training it: large, and no part of the model.
_TRAINING_STATE = ("optimizer", "scheduler", "rng_state", "trainer_state", "training_args", ".")


def build(unit: Unit, spec: TransformersModel) -> None:
    workspace, folder = unit.workspace, spec.folder
    inputs = workspace.hashes(_files(folder), f"{unit.key}.name") if folder else {}
    loaded_at = cache(partial(_load, spec, unit.study.device))

    def fetch(result: Result) -> None:
        from attendb.models.huggingface.loading import hub_snapshot

        snapshot = None if folder else hub_snapshot(spec.name, spec.revision)
        commit = snapshot and snapshot.name
        loaded_at(commit)
        files = _files(folder or cast(Path, snapshot))
        hashes = {path.name: workspace.hash_cache.of(path, f"{unit.key}.name") for path in files}
        result.details |= {"commit": commit, "weights_hash": workspace.digest(hashes)}

    config = {"name": folder or spec.name, "revision": spec.revision, "max_tokens": spec.max_tokens}
    loaded = unit.stage("load", fetch, config=config, inputs=inputs)
    score_stage(unit, spec.dataset, loaded, lambda: loaded_at(loaded.details["commit"]), spec.labels)


def subject(workspace: Workspace, name: str, audit: Audit) -> Subject:
    spec = cast(TransformersModel, workspace.study.models[name])
    spec = spec.model_copy(update={"unit": audit.unit or spec.unit})
    loaded = workspace.current("model", name)["load"]
    return Subject(
        loaded.details["weights_hash"],
        partial(_load, spec, workspace.study.device, loaded.details["commit"]),
        ALL_HELD_OUT,
        spec.model_dump(include={"unit", "max_tokens", "labels"}),
        text_labels(workspace, name, audit, spec.labels),
    )


def predict(workspace: Workspace, name: str, path: Path) -> pl.DataFrame:
    from attendb.etl.kinds.prediction import predict_new

    spec = cast(TransformersModel, workspace.study.models[name])
    commit = workspace.current("model", name)["load"].details["commit"]
    return predict_new(workspace, name, path, partial(_load, spec, workspace.study.device, commit))


def _files(folder: Path) -> list[Path]:
    if not (folder / "config.json").is_file():
        raise InputError(
            f"{folder} has no config.json. Give a folder written by save_pretrained, or a hub id."
        )
    return sorted(
        path for path in folder.iterdir() if path.is_file() and not path.name.startswith(_TRAINING_STATE)
    )


def _load(spec: TransformersModel, device: str, commit: str | None) -> "AuditedModel":
    from attendb.models.huggingface.loading import load_classifier

    return load_classifier(
        spec.name, revision=commit, unit=spec.unit, max_tokens=spec.max_tokens, device=device
    )
