"""A torch model of the user's own: handed to `attendb.run`, or built by a function that the study names."""

import hashlib
import inspect
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, cast

import polars as pl

from attendb.errors import StudyError
from attendb.etl.audit.settings import Audit
from attendb.etl.kinds.pretrained import ALL_HELD_OUT, score_stage, text_labels
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.runs.workspace import Workspace
from attendb.etl.study.transformers import PythonModel
from attendb.etl.tasks.task import Subject
from attendb.etl.visits.settings import VisitsDataset

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel


def build(unit: Unit, spec: PythonModel) -> None:
    workspace = unit.workspace
    model = cache(_loader(workspace, unit.name))
    place = (spec.function or "").rpartition(":")[0]
    files = [*spec.files, *([Path(place)] if place.endswith(".py") else [])]
    inputs = workspace.hashes(files, f"{unit.key}.files")
    if unit.name in workspace.objects or not spec.files:
        inputs["model"] = _digest(model())  # nothing else can tell whether it has changed

    def record(result: Result) -> None:
        from attendb.models.attention.model import AuditedModel

        result.details |= {
            "weights_hash": workspace.digest(_digest(model()), sorted(inputs.values()), spec.version),
            "has_untrained": type(model()).untrained is not AuditedModel.untrained,
        }

    config = {
        "function": (spec.function or "").removeprefix(f"{workspace.path.parent}/"),
        "version": spec.version,
    }
    score_stage(
        unit, spec.dataset, unit.stage("load", record, config=config, inputs=inputs), model, spec.labels
    )


def subject(workspace: Workspace, name: str, audit: Audit) -> Subject:
    spec = cast(PythonModel, workspace.study.models[name])
    details = workspace.current("model", name)["load"].details
    found = partial(
        Subject,
        details["weights_hash"],
        _loader(workspace, name),
        ALL_HELD_OUT,
        spec.labels,
        has_untrained=details["has_untrained"],
    )
    if isinstance(workspace.study.datasets[spec.dataset], VisitsDataset):
        return found()
    return found(label_indices=text_labels(workspace, name, audit, spec.labels))


def predict(workspace: Workspace, name: str, path: Path) -> pl.DataFrame:
    from attendb.etl.kinds.prediction import predict_new

    return predict_new(workspace, name, path, _loader(workspace, name))


def _loader(workspace: Workspace, name: str) -> "partial[AuditedModel]":
    function = cast(PythonModel, workspace.study.models[name]).function
    return partial(_load, name, workspace.objects.get(name), function, workspace.study.device)


def _load(name: str, model: object, function: str | None, device: str) -> "AuditedModel":
    from attendb.models.attention.model import AuditedModel
    from attendb.models.device import pick_device
    from attendb.models.user_code import load_function

    key = f"models.{name}"
    if model is None:
        if function is None:
            raise StudyError(
                f'{key}: no model was given. Add function = "file.py:name", or call '
                f'attendb.run(study, objects={{"{name}": model}}) from Python.'
            )
        model = load_function(function, f"{key}.function")()
    if not isinstance(model, AuditedModel):
        raise StudyError(
            f"{key}: a {type(model).__name__} is not an attendb.models.attention.model.AuditedModel. "
            "Wrap it in a subclass of that."
        )
    if not (len(getattr(model, "labels", ())) > 1 and getattr(model, "n_layers", 0) > 0):
        raise StudyError(f"{key}: set `labels` (two or more) and `n_layers` on {type(model).__name__}.")
    return model.to(pick_device(device))


def _digest(model: "AuditedModel") -> str:
    """Of the weights, the declared attributes and, where Python still has it, the source of the class."""
    import torch

    digest = hashlib.sha256(
        repr((list(model.labels), model.n_layers, model.multi_label, model.causal)).encode()
    )
    with suppress(OSError, TypeError):
        digest.update(inspect.getsource(type(model)).encode())
    for name, value in model.state_dict().items():
        if isinstance(value, torch.Tensor):
            digest.update(f"{name}{tuple(value.shape)}".encode())
            digest.update(value.cpu().contiguous().reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
