"""A Hugging Face model: settle which weights it has, check that it can be audited, and score it."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import Field

from attendb.errors import InputError, StudyError
from attendb.etl.kinds.kind import AttentionKind, MayPredictOutcome
from attendb.etl.kinds.spelling import read_bins, read_vocabulary
from attendb.etl.predictions.abilities import ShowsAttention
from attendb.etl.runs import Draft, Stage, Unit
from attendb.etl.study.base import Function, Pretrained, StudyPath
from attendb.etl.tasks import Labels, Task
from attendb.models.bins import Bins
from attendb.models.huggingface.spelling import Spelling
from attendb.models.user_code import load_function, source_files

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel
    from attendb.models.huggingface.classifier import Classifier
    from attendb.models.huggingface.codes import CodeReader

# What a Trainer leaves beside a model to go on training it: large, and no part of the model.
_TRAINING_STATE = ("optimizer", "scheduler", "rng_state", "trainer_state", "training_args", ".")


@dataclass(frozen=True)
class Fetched:
    commit: str | None
    weights_hash: str
    max_tokens: int


LOAD = Stage("load", Fetched, version=2)
SPELLING_VERSION = 2
"""Raise it when a history comes to be spelled otherwise."""


class TransformersModel(MayPredictOutcome, AttentionKind):
    """A trained Hugging Face model: a classifier of texts or of an outcome, or a causal language model over codes."""

    kind: Literal["transformers"]
    """Chooses this kind of model."""
    dataset: str | None = None
    """The dataset to score it on, and its audits' default. A model over codes needs one."""
    name: Pretrained
    """A folder, relative to the study, or else a hub id. Code that comes with a model is never run."""
    revision: str | None = None
    """The hub branch, tag or commit. The hub is asked once; change this to fetch a newer version."""
    unit: Literal["word", "token"] = "word"
    """Whether the graph's nodes are words or the tokenizer's pieces."""
    max_tokens: int | None = Field(default=None, ge=3, le=8192)
    """Longest input, in pieces. A text loses its end and a history its start, and each is counted. Unset: the
    model's limit."""
    labels: dict[str, str | int] = Field(default={})
    """The model's label, by name or index, for the outcome or each of the texts'. Needed only where they differ."""
    vocabulary: StudyPath | None = None
    """For codes: a JSON object from token to id. Default: the model's tokenizer."""
    sex_tokens: dict[str, str] = {}
    """For codes: the token that stands first for each sex, such as `{ F = "GENDER//F", M = "GENDER//M" }`."""
    bins: StudyPath | None = None
    """For codes: a JSON object from each lab's code to the edges of the bins that the model was trained with."""
    sequence: Function | None = None
    """For codes: `file.py:name`, a function from a history to the whole list of its tokens, for a model with an order
    or time tokens of its own."""

    def weights(self, unit: Unit, task: Task) -> ShowsAttention:
        workspace, key = unit.workspace, f"{unit.key}.name"
        own = {"text": {"unit"} if self.outcome else {"unit", "labels"}}
        own["visits"] = {"vocabulary", "sex_tokens", "bins", "sequence"}
        for holds, keys in own.items():
            if holds != task.holds and (unused := sorted(keys & self.model_fields_set)):
                raise StudyError(
                    f"{unit.key}.{unused[0]} applies to {holds}, not to {task.holds}. Remove it."
                )
        folder = Path(self.name) if Path(self.name).is_absolute() else None
        spelled = [*filter(None, [self.vocabulary, self.bins]), *source_files(self.sequence or "")]
        files = workspace.files([*(_files(folder) if folder else []), *spelled], unit.key)
        load = partial(files.guard(self._load), unit.key, task.holds, unit.settings.device)

        def fetch(draft: Draft) -> Fetched:
            from attendb.models.huggingface.loading import hub_snapshot

            place = folder or hub_snapshot(self.name, self.revision)
            commit = None if folder else place.name
            limit = load(commit, self.unit).max_tokens
            hashes = {path.name: workspace.hash_cache.of(path, key) for path in (*_files(place), *spelled)}
            return Fetched(commit, workspace.digest(hashes), limit)

        config = self.model_dump(include={"revision", "max_tokens"})
        config |= {"name": folder or self.name, "reads": "outcome" if self.outcome else task.holds}
        found = unit.stage(LOAD, fetch, config=config, files=files).details
        # Up to 512 tokens an unset limit has always meant the model's own, so stored attention stands.
        limit = found.max_tokens if self.max_tokens or found.max_tokens > 512 else None

        weights, labels = found.weights_hash, Labels(unit.key, self.labels)

        def with_nodes(nodes: Literal["word", "token"]) -> ShowsAttention:
            reading = {"unit": nodes, "max_tokens": limit, "labels": self.labels}
            loader = partial(load, found.commit, nodes)
            return ShowsAttention(weights, loader, labels, reading, with_nodes=with_nodes)

        if task.holds == "text":
            return with_nodes(self.unit)
        function = self.sequence and self.sequence.rpartition(":")[2]
        reading = [SPELLING_VERSION, found.max_tokens, self.sex_tokens, function, self.labels]

        def fitted() -> "AuditedModel":
            return task.fitted(load(found.commit, self.unit), labels)

        return ShowsAttention(weights, fitted, labels, reading, runs_users_code=bool(self.sequence))

    def _load(
        self, key: str, holds: str, device: str, commit: str | None, nodes: Literal["word", "token"]
    ) -> "Classifier | CodeReader":
        from attendb.models.device import pick_device
        from attendb.models.huggingface.loading import load_classifier, load_code_reader, load_tokenizer

        if holds == "text":
            return load_classifier(self.name, commit, nodes, self.max_tokens).to(pick_device(device))
        tokenizer: Any = None if self.vocabulary else load_tokenizer(self.name, commit)
        ids = read_vocabulary(self.vocabulary) if self.vocabulary else tokenizer.get_vocab()
        if len(ids) < 3 or (tokenizer is not None and len(ids) <= len(tokenizer.all_special_ids)):
            raise StudyError(f'{key}: {self.name} has no tokenizer. Add vocabulary = "vocab.json".')
        function = load_function(self.sequence, f"{key}.sequence") if self.sequence else None
        bins = read_bins(self.bins) if self.bins else Bins()
        spelling = Spelling(ids, self.sex_tokens, function, bins, tokenizer)
        model = load_code_reader(self.name, commit, spelling, self.max_tokens, causal=not self.outcome)
        return model.to(pick_device(device))


def _files(folder: Path) -> list[Path]:
    if not (folder / "config.json").is_file():
        raise InputError(f"{folder} has no config.json. Give a folder from save_pretrained, or a hub id.")
    return sorted(x for x in folder.iterdir() if x.is_file() and not x.name.startswith(_TRAINING_STATE))
