"""The settings of one mi-RIM model. Nothing here imports torch."""

from dataclasses import dataclass
from typing import Literal

ModuleKind = Literal[
    "encoder", "all layers", "embedding", "morphology", "pos", "column", "gazetteer", "clues", "control", "custom"
]  # fmt: skip
"""`encoder` and `gazetteer` are the paper's forms of `all layers` and `clues`."""
HeadKind = Literal["tagging", "classification"]

DEFAULT_ENCODER = "dmis-lab/biobert-base-cased-v1.2"


@dataclass(frozen=True)
class ModuleConfig:
    """One knowledge module. A gazetteer reads `Document.hits[name]`, and a column `Document.columns[name]`."""

    name: str
    kind: ModuleKind
    source: str | None = None
    """For an encoder, a hub id or a folder. For `custom`, `file.py:function` or `package.module:function`."""


@dataclass(frozen=True)
class MirimConfig:
    """The architecture and its training. The study's section explains and checks each setting."""

    task: HeadKind
    modules: tuple[ModuleConfig, ...]
    k: int = 2
    width: int = 96
    bidirectional: bool = True
    crf: bool = True
    positive: tuple[str, ...] = ()
    epochs: int = 30
    patience: int = 6
    warmup_epochs: int = 2
    batch_size: int = 32
    learning_rate: float = 0.002
    dropout: float = 0.3
    module_dropout: float = 0.05
    class_balance: float = 0.5

    @property
    def directions(self) -> tuple[str, ...]:
        return ("forward", "backward") if self.bidirectional else ("forward",)
