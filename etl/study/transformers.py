"""The study's attention models: BEHRT trained here or imported, Hugging Face models, and users' own."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, ValidationInfo, field_validator, model_validator

from attendb.etl.study.base import Retrain, Section, Split, StudyPath
from attendb.models.behrt.config import PRESETS, BehrtConfig


class BehrtModel(Section):
    """A next-visit model, trained on a dataset of visits. Unset hyper-parameters come from the preset."""

    kind: Literal["behrt"]
    """Chooses this kind of model."""
    dataset: str
    """The dataset of visits to train on."""
    preset: Literal["small", "paper"] = "small"
    """"small" trains on a laptop in minutes; "paper" has the published size and wants a GPU."""
    split: Split = Split()
    """Shares of the patients."""
    seed: int | None = Field(default=None, ge=0, lt=2**32)
    """Seeds training alone, to compare two runs. Unset, the study's seed; the split always follows that."""
    retrain: Retrain = False
    """Whether new data trains the model again. A changed setting always does. With `false` a run stops once most
    of the training patients are gone; `"never"` keeps the model even then."""
    score_splits: list[Literal["train", "dev", "test"]] = Field(default=["dev", "test"])
    """The splits to report in `model_scores`; ["dev"] while choosing settings."""
    width: int | None = Field(default=None, ge=1, le=8192)
    """Size of the embeddings and hidden states."""
    layers: int | None = Field(default=None, ge=1, le=128)
    """Encoder layers."""
    heads: int | None = Field(default=None, ge=1)
    """Attention heads in a layer; they must divide `width`."""
    feed_forward: int | None = Field(default=None, ge=1, le=65536)
    """Size of a layer's feed-forward part."""
    max_tokens: int | None = Field(default=None, ge=3, le=4096)
    """Longest input, CLS and SEP included. The newest tokens are kept."""
    age_step_months: int | None = Field(default=None, ge=1)
    """Months that share one age embedding."""
    max_age_years: int | None = Field(default=None, ge=1, le=1000)
    """Older ages count as this one."""
    dropout: float | None = Field(default=None, ge=0, lt=1)
    """Dropout on hidden states and attention in training."""
    pretrain_epochs: int | None = Field(default=None, ge=0)
    """Epochs of restoring masked codes."""
    mask_rate: float | None = Field(default=None, gt=0, le=1)
    """Share of the codes to restore in pre-training."""
    epochs: int | None = Field(default=None, ge=1)
    """Epochs of next-visit training. The one with the best APS on the dev split is kept."""
    visits_per_patient: int | None = Field(default=None, ge=1)
    """Next visits drawn from each patient in an epoch."""
    batch_size: int | None = Field(default=None, ge=1)
    """Histories in a training step."""
    learning_rate: float | None = Field(default=None, gt=0)
    """AdamW's peak rate in each phase."""
    weight_decay: float | None = Field(default=None, ge=0)
    """AdamW's weight decay."""

    def config(self) -> BehrtConfig:
        chosen = self.model_dump(include={field.name for field in fields(BehrtConfig)}, exclude_none=True)
        return replace(PRESETS[self.preset], **chosen)

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        config = self.config()
        if config.width % config.heads:
            raise ValueError(f"{config.heads} heads do not divide a width of {config.width}; change either")
        return self


class BehrtCheckpoint(Section):
    """A next-visit model that was trained with deepmedicine/BEHRT. No code in its files is run."""

    kind: Literal["behrt-checkpoint"]
    """Chooses this kind of model."""
    dataset: str
    """The dataset of visits that it reads. All of its patients count as the split `test`."""
    checkpoint: StudyPath
    """The fine-tuned model's state_dict, saved by torch or as `.safetensors`."""
    vocabulary: StudyPath
    """The pickle, or `.json` file, that holds `token2idx`."""
    heads: int = Field(ge=1)
    """The `num_attention_heads` that it was trained with, which a state_dict does not record."""
    age_step_months: int = Field(default=1, ge=1)
    """Months that share one age embedding: 12 if its age vocabulary is in years."""


class TransformersModel(Section):
    """A trained Hugging Face sequence classifier, audited on a dataset of texts."""

    kind: Literal["transformers"]
    """Chooses this kind of model."""
    dataset: str | None = None
    """The dataset of texts to score it on, and its audits' default. Documents in no split count as `test`."""
    name: str = Field(min_length=1)
    """A folder, relative to the study, or else a hub id. Code that comes with a model is never run."""
    revision: str | None = None
    """The hub branch, tag or commit. The hub is asked once; change this to fetch a newer version."""
    unit: Literal["word", "token"] = "word"
    """Whether the graph's nodes are words or the tokenizer's pieces."""
    max_tokens: int | None = Field(default=None, ge=3, le=8192)
    """Longest input, in pieces; the rest is cut off and counted. Unset: the model's limit, at most 512."""
    labels: dict[str, str | int] = Field(default={})
    """The model's label, by name or index, for each of the dataset's. Needed only where they differ."""

    @field_validator("name")
    @classmethod
    def _folder_beside_study(cls, name: str, info: ValidationInfo) -> str:
        folder = _beside_study(name, info)
        return str(folder) if folder.is_dir() or name.startswith((".", "/", "~")) else name

    @property
    def folder(self) -> Path | None:
        return Path(self.name) if Path(self.name).is_absolute() else None


class PythonModel(Section):
    """A torch model of your own: a subclass of `attendb.models.attention.model.AuditedModel`."""

    kind: Literal["python"]
    """Chooses this kind of model."""
    dataset: str
    """The visits or texts that it reads. Whatever the dataset puts in no split counts as `test`."""
    function: str | None = Field(default=None, pattern=r"^.+:\w+$")
    """`file.py:name` or `package.module:name`, which is run and returns the model. Not needed where the model
    is passed to `attendb.run` in `objects`."""
    files: list[StudyPath] = []
    """All that `function` reads, such as its weights. If given, a run in which they and its own file are
    unchanged does not call it; otherwise each run builds the model to see whether it has changed."""
    version: str = ""
    """Change this to repeat the audits after a change that neither weights nor files show."""
    labels: dict[str, str | int] = Field(default={})
    """For texts: the model's label, by name or index, for each of the dataset's, where they differ."""

    @field_validator("function")
    @classmethod
    def _file_beside_study(cls, function: str, info: ValidationInfo) -> str:
        place, _, name = function.rpartition(":")
        return f"{_beside_study(place, info)}:{name}" if place.endswith(".py") else function


def _beside_study(path: str, info: ValidationInfo) -> Path:
    return Path(info.context["folder"] if info.context else Path.cwd()) / Path(path).expanduser()
