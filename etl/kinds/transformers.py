"""A Hugging Face classifier: settle which weights it has, check that it can be audited, and score it."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import Field

from attendb.errors import InputError
from attendb.etl.kinds.kind import AttentionKind, StoredModel
from attendb.etl.kinds.pretrained import scored
from attendb.etl.runs.stage import Draft, Stage
from attendb.etl.runs.unit import Unit
from attendb.etl.study.base import Pretrained
from attendb.etl.tasks.labels import Labels
from attendb.etl.tasks.task import Task

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel

# What a Trainer leaves beside a model to go on training it: large, and no part of the model.
_TRAINING_STATE = ("optimizer", "scheduler", "rng_state", "trainer_state", "training_args", ".")


@dataclass(frozen=True)
class Fetched:
    commit: str | None
    weights_hash: str


LOAD = Stage("load", Fetched)


class TransformersModel(AttentionKind):
    """A trained Hugging Face sequence classifier, audited on a dataset of texts."""

    reads = "text"

    kind: Literal["transformers"]
    """Chooses this kind of model."""
    dataset: str | None = None
    """The dataset of texts to score it on, and its audits' default."""
    name: Pretrained
    """A folder, relative to the study, or else a hub id. Code that comes with a model is never run."""
    revision: str | None = None
    """The hub branch, tag or commit. The hub is asked once; change this to fetch a newer version."""
    unit: Literal["word", "token"] = "word"
    """Whether the graph's nodes are words or the tokenizer's pieces."""
    max_tokens: int | None = Field(default=None, ge=3, le=8192)
    """Longest input, in pieces; the rest is cut off and counted. Unset: the model's limit, at most 512."""
    labels: dict[str, str | int] = Field(default={})
    """The model's label, by name or index, for each of the dataset's. Needed only where they differ."""

    def build(self, unit: Unit, task: Task) -> StoredModel:
        model = self.weights(unit, task)
        return scored(unit, task, model) if self.dataset else model

    def weights(self, unit: Unit, task: Task) -> StoredModel:
        workspace, key = unit.workspace, f"{unit.key}.name"
        folder = Path(self.name) if Path(self.name).is_absolute() else None
        files = workspace.files(_files(folder) if folder else [], key)
        load = partial(files.guard(self._load), unit.settings.device)

        def fetch(draft: Draft) -> Fetched:
            from attendb.models.huggingface.loading import hub_snapshot

            place = folder or hub_snapshot(self.name, self.revision)
            commit = None if folder else place.name
            load(commit, self.unit)
            return Fetched(
                commit,
                workspace.digest({path.name: workspace.hash_cache.of(path, key) for path in _files(place)}),
            )

        config = {"name": folder or self.name, "revision": self.revision, "max_tokens": self.max_tokens}
        found = unit.stage(LOAD, fetch, config=config, files=files).details

        def with_nodes(nodes: Literal["word", "token"]) -> StoredModel:
            reading = {"unit": nodes, "max_tokens": self.max_tokens, "labels": self.labels}
            labels = Labels(unit.key, self.labels)
            return StoredModel(
                found.weights_hash, partial(load, found.commit, nodes), labels, reading, with_nodes=with_nodes
            )

        return with_nodes(self.unit)

    def _load(self, device: str, commit: str | None, nodes: Literal["word", "token"]) -> "AuditedModel":
        from attendb.models.huggingface.loading import load_classifier

        return load_classifier(
            self.name, revision=commit, unit=nodes, max_tokens=self.max_tokens, device=device
        )


def _files(folder: Path) -> list[Path]:
    if not (folder / "config.json").is_file():
        raise InputError(
            f"{folder} has no config.json. Give a folder written by save_pretrained, or a hub id."
        )
    return sorted(
        path for path in folder.iterdir() if path.is_file() and not path.name.startswith(_TRAINING_STATE)
    )
