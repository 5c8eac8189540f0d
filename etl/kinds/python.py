"""A model of the user's own: handed to `attendb.run`, or built by a function that the study names."""

import hashlib
import inspect
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, cast

from pydantic import Field

from attendb.errors import StudyError
from attendb.etl.kinds.kind import AttentionKind, MayPredictOutcome
from attendb.etl.predictions.abilities import CanBeAsked, ShowsAttention
from attendb.etl.predictions.step import predict_and_score
from attendb.etl.runs import Stage, Unit
from attendb.etl.study.base import Function, StudyPath
from attendb.etl.tasks import Labels, Task
from attendb.models.function import PlainFunction
from attendb.models.user_code import load_function, source_files

if TYPE_CHECKING:
    from typing_extensions import TypeIs

    from attendb.models.attention.model import AuditedModel

    Made = AuditedModel | Callable[[list[Any]], Any]


@dataclass(frozen=True)
class Built:
    weights_hash: str


LOAD = Stage("load", Built)


class PythonModel(MayPredictOutcome, AttentionKind):
    """A model of your own: a plain function from a list of histories to their probabilities of an outcome, or a
    subclass of `attendb.models.attention.model.AuditedModel`."""

    kind: Literal["python"]
    """Chooses this kind of model."""
    dataset: str
    """The visits or texts that it reads. The dataset's splits say whom it was not trained on."""
    function: Function | None = None
    """`file.py:name` or `package.module:name`, which is run and returns the model. Not needed where the model
    is passed to `attendb.run` in `objects`."""
    files: list[StudyPath] = []
    """Files and folders that `function` reads or imports. A change to one of them repeats all the model's results.
    Without them, each run notices a change from the weights, and by asking again about stored cases."""
    version: str = ""
    """Change this to repeat the audits after a change that neither weights nor files show."""
    labels: dict[str, str | int] = Field(default={})
    """The model's label, by name or index, for the outcome or for each of the texts' labels, where they differ."""

    def weights(self, unit: Unit, task: Task) -> CanBeAsked:
        """The model as it is now. Only `build` knows its hash."""
        return self._stored(unit, task, _load(unit, self), "")

    def _stored(self, unit: Unit, task: Task, made: "Made", weights_hash: str) -> CanBeAsked:
        labels = Labels(unit.key, self.labels)
        if not _is_network(made):
            function = PlainFunction(made, unit.key, task.outputs)
            return CanBeAsked(weights_hash, lambda: function, labels, runs_users_code=True)
        from attendb.models.attention.model import AuditedModel

        network, has_untrained = task.fitted(made, labels), type(made).untrained is not AuditedModel.untrained
        return ShowsAttention(
            weights_hash, lambda: network, labels, self.labels, has_untrained, runs_users_code=True
        )

    def build(self, unit: Unit, task: Task) -> CanBeAsked:
        workspace = unit.workspace
        inside = (sorted(filter(Path.is_file, x.rglob("*"))) if x.is_dir() else [x] for x in self.files)
        paths = [path for each in inside for path in each if path.suffix != ".pyc"]
        files = workspace.files([*paths, *source_files(self.function or "")], f"{unit.key}.files")
        made = files.guard(_load)(unit, self)
        digest = _digest(made) if _is_network(made) else unit.name  # nothing else tells two functions apart
        own = [digest] if unit.name in workspace.objects or not self.files else []
        weights_hash = workspace.digest(digest, sorted([*files.hashes.values(), *own]), self.version)
        function = (self.function or "").removeprefix(f"{workspace.path.parent}/")
        config, built = {"function": function, "version": self.version}, Built(weights_hash)
        unit.stage(LOAD, lambda draft: built, config=config, files=files, inputs={"model": digest})
        return predict_and_score(unit, task, self._stored(unit, task, made, weights_hash))


def _is_network(made: "Made") -> "TypeIs[AuditedModel]":
    """Without importing torch for a model that does not need it."""
    module = sys.modules.get("attendb.models.attention.model")
    return module is not None and isinstance(made, module.AuditedModel)


def _load(unit: Unit, section: PythonModel) -> "Made":
    key, function, of_outcome = unit.key, section.function, bool(section.outcome)
    model: Any = unit.workspace.objects.get(unit.name)
    if model is None:
        if function is None:
            raise StudyError(
                f'{key}: no model was given. Add function = "file.py:name", or call '
                f'attendb.run(study, objects={{"{unit.name}": model}}) from Python.'
            )
        model = load_function(function, f"{key}.function")()
    if not _is_network(model):
        if callable(model) and of_outcome and not hasattr(model, "state_dict"):
            return cast("Made", model)
        raise StudyError(
            f"{key}: a {type(model).__name__} is not an attendb.models.attention.model.AuditedModel. Wrap it in a "
            "subclass of that. For an `outcome`, a function from a list of histories to their probabilities will do."
        )
    if not (len(getattr(model, "labels", ())) >= 2 - of_outcome and getattr(model, "n_layers", 0) > 0):
        raise StudyError(
            f"{key}: set `labels` (two or more, or one for an `outcome`) and `n_layers` on {type(model).__name__}."
        )
    from attendb.models.device import pick_device

    return model.to(pick_device(unit.settings.device))


def _digest(model: "AuditedModel") -> str:
    """Of the weights, the declared attributes, `identity()` and, where Python still has it, the source of the class."""
    import torch

    declared = (list(model.labels), model.n_layers, model.multi_label, model.causal)
    digest = hashlib.sha256(repr(declared).encode())
    if (identity := model.identity()) is not None:
        digest.update(repr(identity).encode())
    with suppress(OSError, TypeError):
        if not type(model).__module__.startswith("attendb.models."):  # ours change with each release
            digest.update(inspect.getsource(type(model)).encode())
    for name, value in model.state_dict().items():
        if isinstance(value, torch.Tensor):
            digest.update(f"{name}{tuple(value.shape)}".encode())
            digest.update(value.cpu().contiguous().reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
