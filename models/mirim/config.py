"""The settings of one mi-RIM model. Nothing here imports torch."""

from dataclasses import dataclass
from typing import Literal

from attendb.errors import StudyError

ModuleKind = Literal["encoder", "embedding", "morphology", "pos", "column", "gazetteer", "control", "custom"]
HeadKind = Literal["tagging", "classification"]

DEFAULT_ENCODER = "dmis-lab/biobert-base-cased-v1.2"


@dataclass(frozen=True)
class ModuleConfig:
    """One knowledge module. A gazetteer reads `Document.hits[name]`, and a column `Document.columns[name]`."""

    name: str
    kind: ModuleKind
    source: str | None = None
    """For `encoder`, a hub id or a folder. For `custom`, `file.py:function` or `package.module:function`."""


@dataclass(frozen=True)
class MirimConfig:
    """The architecture and its training. Ties in the competition go by the order of `modules`."""

    task: HeadKind
    modules: tuple[ModuleConfig, ...]
    k: int = 2
    """How many modules are active on each token."""
    width: int = 96
    """The size of each module's state."""
    bidirectional: bool = True
    """Add a second mi-RIM, with a competition of its own, that reads from right to left."""
    crf: bool = True
    """In tagging, learn the transitions between tags."""
    positive: tuple[str, ...] = ()
    """The classes that F1 is pooled over. Unset: all of three or more; of two, `1` or else the rarer."""
    epochs: int = 30
    """The most passes over the training split."""
    patience: int = 6
    """Stop after this many epochs without a better dev F1."""
    warmup_epochs: int = 2
    """Epochs over which the number of active modules falls from all of them to k; at most half of `epochs`."""
    batch_size: int = 32
    """Documents in a training step."""
    learning_rate: float = 0.002
    """Adam's step size."""
    dropout: float = 0.3
    """The share of each module's input, and of the states that the head reads, zeroed in training."""
    module_dropout: float = 0.05
    """The chance that training bars a module from the competition on a token."""
    class_balance: float = 0.5
    """A document weighs its class's share to the power of minus this: 0 is unweighted, 1 fully balanced.
    In tagging, the classes are documents with a span and documents without."""

    def __post_init__(self) -> None:
        names = [module.name for module in self.modules]
        if not names or len(set(names)) < len(names):
            raise StudyError("A mi-RIM model needs at least one module, and each needs a name of its own.")
        if not 1 <= self.k <= len(names):
            raise StudyError(
                f"k = {self.k}, but the model has {len(names)} module(s): {', '.join(names)}. "
                f"Choose k from 1 to {len(names)}, or add modules."
            )
        for key in ("width", "epochs", "patience", "batch_size", "learning_rate"):
            if not getattr(self, key) > 0:
                raise StudyError(f"{key} = {getattr(self, key)} cannot be used: it must be above 0.")
        for key, most in {"width": 8192, "epochs": 10_000, "warmup_epochs": 10_000}.items():
            if getattr(self, key) > most:
                raise StudyError(f"{key} = {getattr(self, key)} cannot be used: the limit is {most:,}.")
        for key in ("dropout", "module_dropout"):
            if not 0 <= getattr(self, key) < 1:
                raise StudyError(
                    f"{key} = {getattr(self, key)} cannot be used: it must be from 0 to below 1."
                )
        if not 0 <= self.class_balance <= 1:
            raise StudyError(f"class_balance = {self.class_balance} cannot be used: it must be from 0 to 1.")
        if self.warmup_epochs < 0:
            raise StudyError(f"warmup_epochs = {self.warmup_epochs} cannot be used: it must be 0 or more.")

    @property
    def directions(self) -> tuple[str, ...]:
        return ("forward", "backward") if self.bidirectional else ("forward",)
