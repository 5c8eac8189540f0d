"""The study file's sections for a mi-RIM model and its knowledge modules."""

from dataclasses import fields
from itertools import product
from typing import Annotated, Literal, NamedTuple, Self

from pydantic import BeforeValidator, Field, model_validator

from attendb.etl.study.base import Function, Pretrained, Retrain, Section, Split, suggest
from attendb.etl.texts.settings import TermList
from attendb.models.mirim.config import DEFAULT_ENCODER, HeadKind, MirimConfig, ModuleConfig

WHOLE, WITHOUT, WORDS_ALONE = "whole model", "trained without", "words alone"
TAKEN_AWAY, LOOKUP, UNEDITED = "taken away", "lookup alone", "lists as trained"
HAVE_DEFAULTS = {field.name for field in fields(MirimConfig)} - {"task", "modules", "k"}
_WORD_KINDS = ("encoder", "embedding")


class Variant(NamedTuple):
    """One of the models that a section trains for each k, or another way in which an ablation answers."""

    variant: str = WHOLE
    module: str | None = None
    n_train: int | None = None
    """None for all the training documents."""
    replicate: int = 0
    """Its place among the `seeds`."""


FIRST = Variant()
"""The one that predicts."""


class PlainModule(Section):
    """A module that needs nothing but the text."""

    kind: Literal["embedding", "morphology", "pos", "control"]
    """Word vectors trained from scratch; a network over each word's characters; part-of-speech tags; a list of
    random words, which shows how much a model relies on a source that knows nothing."""


class ColumnModule(Section):
    """What another tool said of each token, in a further column of a CoNLL file."""

    kind: Literal["column"]
    """Says that the module reads a column."""
    annotation: str
    """The column's name in the dataset's `annotations`."""


class EncoderModule(Section):
    """Word vectors from a frozen Hugging Face encoder."""

    kind: Literal["encoder"]
    """Says that the module is an encoder."""
    name: Pretrained = DEFAULT_ENCODER
    """A hub id, or a folder. A newer commit on the hub trains the model again; a folder stays as it is."""
    last_layer: bool = False
    """Read only the last layer, as the paper does. Otherwise it reads the mean of all layers."""


class GazetteerModule(TermList):
    """Whether each token lies in a term of a list, or resembles one."""

    kind: Literal["gazetteer"]
    """Says that the module is a gazetteer."""
    also: list[TermList] = []
    """More files of terms for the same module, such as brand names beside DrugBank."""
    clues: bool = Field(default=True, exclude=True)
    """Also read how a token resembles the terms. With `false` it reads only matches, as the paper does."""
    editable: bool = Field(default=False, exclude=True)
    """A change to its terms takes effect without training, and an ablation shows what it gained and lost."""


class CustomModule(Section):
    """A knowledge source of your own, written in Python."""

    kind: Literal["custom"]
    """Says that the module is your own."""
    function: Function
    """`file.py:name` or `package.module:name`: takes a document, and gives a row of numbers for each token."""


Module = Annotated[
    PlainModule | ColumnModule | EncoderModule | GazetteerModule | CustomModule, Field(discriminator="kind")
]


def _module_config(name: str, module: Module) -> ModuleConfig:
    if module.kind == "encoder":
        return ModuleConfig(name, "encoder" if module.last_layer else "all layers", module.name)
    if module.kind == "gazetteer" and module.clues:
        return ModuleConfig(name, "clues")
    return ModuleConfig(name, module.kind, module.function if module.kind == "custom" else None)


class MirimSettings(Section):
    kind: Literal["mirim"]
    """Says that the model is a mi-RIM."""
    dataset: str
    """The texts to train on. Labels make it a classifier, and marked mentions a tagger."""
    modules: dict[str, Module] = Field(min_length=1)
    """The knowledge modules, by name. Ties in the competition go by this order."""
    k: Annotated[list[int], BeforeValidator(lambda k: [k] if isinstance(k, int) else k)] = []
    """How many modules are active on each token; one model is trained for each. Default: 2, or 1 of 1."""
    seeds: list[Annotated[int, Field(ge=0, lt=2**32)]] = []
    """Train once with each, on the same splits. An ablation gives their means; all else shows the first.
    Default: the study's `seed`."""
    without: list[str] = []
    """For each of these modules, also train a model without it, so that an ablation can say what it is worth."""
    words_alone: bool = False
    """Also train a model of the `encoder` and `embedding` modules alone, as a baseline in an ablation."""
    curve: list[Annotated[int, Field(gt=0)]] = []
    """Also train every model on so many of the training documents, for a learning curve in an ablation."""
    split: Split = Split()
    """Shares of a dataset that has one `path`. One with `train` but no `dev` gives up the share `dev` of it."""
    score_splits: list[Literal["train", "dev", "test"]] = ["dev", "test"]
    """The splits in `model_scores`. Use `["dev"]` while you choose settings."""
    retrain: Retrain = False
    """Train again when the documents change. Otherwise only a change of settings or of a module's files does.
    With `false` a run stops once most of the training documents are gone; `"never"` keeps the model even then."""
    width: int = Field(default=MirimConfig.width, gt=0, le=8192)
    """The size of each module's state."""
    bidirectional: bool = MirimConfig.bidirectional
    """Add a second mi-RIM, with a competition of its own, that reads from right to left."""
    crf: bool = MirimConfig.crf
    """In tagging, learn the transitions between tags."""
    positive: Annotated[list[str], BeforeValidator(lambda one: [one] if isinstance(one, str) else one)] = []
    """The classes that F1 is pooled over. Unset: all of three or more; of two, `1` or else the rarer."""
    epochs: int = Field(default=MirimConfig.epochs, gt=0, le=10_000)
    """The most passes over the training split."""
    patience: int = Field(default=MirimConfig.patience, gt=0)
    """Stop after this many epochs without a better dev F1."""
    warmup_epochs: int = Field(default=MirimConfig.warmup_epochs, ge=0, le=10_000)
    """Epochs over which the number of active modules falls from all of them to k; at most half of `epochs`."""
    batch_size: int = Field(default=MirimConfig.batch_size, gt=0)
    """Documents in a training step."""
    learning_rate: float = Field(default=MirimConfig.learning_rate, gt=0)
    """Adam's step size."""
    dropout: float = Field(default=MirimConfig.dropout, ge=0, lt=1)
    """The share of each module's input, and of the states that the head reads, zeroed in training."""
    module_dropout: float = Field(default=MirimConfig.module_dropout, ge=0, lt=1)
    """The chance that training bars a module from the competition on a token."""
    class_balance: float = Field(default=MirimConfig.class_balance, ge=0, le=1)
    """How far rare classes are weighted up: 0 not at all, 1 until all classes weigh the same."""

    @property
    def ks(self) -> list[int]:
        return sorted(set(self.k)) or [min(MirimConfig.k, len(self.modules))]

    @property
    def lists(self) -> dict[str, GazetteerModule]:
        return {name: module for name, module in self.modules.items() if isinstance(module, GazetteerModule)}

    @property
    def annotations(self) -> dict[str, str]:
        """The column that each column module reads."""
        return {name: own.annotation for name, own in self.modules.items() if isinstance(own, ColumnModule)}

    @property
    def module_configs(self) -> tuple[ModuleConfig, ...]:
        return tuple(_module_config(name, own) for name, own in self.modules.items())

    @property
    def variants(self) -> list[Variant]:
        """The one that predicts comes first."""
        kinds = [(WHOLE, None), *product([WITHOUT], self.without), *[(WORDS_ALONE, None)] * self.words_alone]
        sizes, seeds = [None, *sorted(self.curve)], range(len(self.seeds) or 1)
        return [Variant(*kind, size, seed) for size, kind, seed in product(sizes, kinds, seeds)]

    def only(self, variant: Variant) -> Self:
        """With the modules that `variant` has."""
        modules = {
            name: module
            for name, module in self.modules.items()
            if name != variant.module and (variant.variant != WORDS_ALONE or module.kind in _WORD_KINDS)
        }
        return self.model_copy(update={"modules": modules})

    def config(self, task: HeadKind, k: int) -> MirimConfig:
        """The settings of the one model that has `k` active modules."""
        shared = self.model_dump(include=HAVE_DEFAULTS - {"positive"})
        return MirimConfig(task, self.module_configs, k, positive=tuple(self.positive), **shared)

    @model_validator(mode="after")
    def _models_exist(self) -> Self:
        for k in (k for k in self.ks if not 1 <= k <= len(self.modules)):
            raise ValueError(
                f"k = {k}, but the model has {len(self.modules)} module(s): {', '.join(self.modules)}. "
                f"Choose k from 1 to {len(self.modules)}, or add modules."
            )
        for key in ("seeds", "without", "curve"):
            if len(set(getattr(self, key))) < len(getattr(self, key)):
                raise ValueError(f"`{key}` has a value twice; give each once")
        for name in self.without:
            if name not in self.modules:
                raise ValueError(f"without: no module is named `{name}`. {suggest(name, self.modules)}")
        if self.without and len(self.modules) == 1:
            raise ValueError("`without` would leave no module; add one, or remove `without`")
        if self.words_alone and not self.only(Variant(WORDS_ALONE)).modules:
            raise ValueError("`words_alone` needs a module of kind `encoder` or `embedding`; add one")
        return self
