"""The knowledge modules: each turns a token into the input of one recurrent unit."""

import hashlib
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from attendb.errors import InputError
from attendb.models.mirim.config import DEFAULT_ENCODER, ModuleConfig, ModuleKind
from attendb.models.mirim.document import Document
from attendb.models.mirim.encoder import FrozenEncoder
from attendb.models.mirim.plugin import plugin_features
from attendb.models.mirim.skipgram import skipgram
from attendb.models.progress import Progress, silent

Rows = NDArray[Any]
"""What a module reads of some tokens, one row for each."""
STAND_INS = 1024


@dataclass(frozen=True)
class Runtime:
    """Where a model computes, keeps its encoders' vectors, and reports its progress."""

    device: torch.device
    cache: Path | None = None
    progress: Progress = silent


class KnowledgeModule(nn.Module):
    """`forward` maps rows to (tokens, size). `facts` is what `survey` found, and goes into the checkpoint."""

    size: int
    gated: ClassVar[bool] = True
    """Whether the recurrent unit is an LSTM, rather than a plain RNN."""

    def __init__(self, config: ModuleConfig, facts: Any, runtime: Runtime) -> None:
        super().__init__()
        self.config, self.facts, self.runtime = config, facts, runtime

    @classmethod
    def survey(cls, config: ModuleConfig, train: Sequence[Document]) -> Any:
        """What must be known of the training data to build the module, as JSON."""
        return None

    def pretrain(self, train: Sequence[Document]) -> None:
        """Set the weights that training starts from."""

    def rows(self, documents: Sequence[Document]) -> list[Rows]:
        return [self.encode(document) for document in documents]

    def encode(self, document: Document) -> Rows:
        raise NotImplementedError

    def stand_ins(self, train: Sequence[Document]) -> Rows:
        """What it may read of a token when its knowledge is taken away."""
        return np.random.default_rng(0).permutation(np.concatenate(self.rows(train)))[:STAND_INS]

    def tensor(self, rows: Rows) -> Tensor:
        return torch.from_numpy(rows).to(self.runtime.device)


class Encoder(KnowledgeModule):
    def __init__(self, config: ModuleConfig, facts: dict[str, int] | int, runtime: Runtime) -> None:
        """A checkpoint with a bare size was trained on the decoder's states, if its model has a decoder."""
        super().__init__(config, facts, runtime)
        self.size, decoder = (facts, True) if isinstance(facts, int) else (facts["size"], False)
        name, mean = config.source or DEFAULT_ENCODER, config.kind == "all layers"
        self.encoder = FrozenEncoder(name, runtime.cache, runtime.device, decoder, mean)

    @classmethod
    def survey(cls, config: ModuleConfig, train: Sequence[Document]) -> dict[str, int]:
        encoder = FrozenEncoder(config.source or DEFAULT_ENCODER, None, torch.device("cpu"))
        return {"size": encoder.config.hidden_size}

    def rows(self, documents: Sequence[Document]) -> list[Rows]:
        return self.encoder.vectors([document.tokens for document in documents], self.runtime.progress)

    def forward(self, rows: Rows) -> Tensor:
        return self.tensor(rows)


class Lookup(KnowledgeModule):
    """A trained vector for each symbol that was seen twice in training. The others share row 0, and so train it."""

    size = 32
    fixed: tuple[object, ...] = ()
    """The symbols, where they do not depend on the training data."""

    def __init__(self, config: ModuleConfig, facts: Any, runtime: Runtime) -> None:
        super().__init__(config, facts, runtime)
        self.ids = {symbol: index for index, symbol in enumerate(self.fixed or facts, 1)}
        self.table = nn.Embedding(len(self.ids) + 1, self.size)

    @staticmethod
    def symbols(config: ModuleConfig, document: Document) -> Sequence[Any]:
        """Unless a subclass says otherwise, what another tool wrote in a column."""
        return document.columns[config.name]

    @classmethod
    def survey(cls, config: ModuleConfig, train: Sequence[Document]) -> Any:
        counts = Counter(symbol for document in train for symbol in cls.symbols(config, document))
        return sorted(symbol for symbol, count in counts.items() if count > 1)

    def encode(self, document: Document) -> Rows:
        symbols = self.symbols(self.config, document)
        if len(symbols) != len(document.tokens):
            raise InputError(
                f"Module {self.config.name!r} got {len(symbols)} values for a document of "
                f"{len(document.tokens)} tokens. It needs one for each token."
            )
        return np.array([self.ids.get(symbol, 0) for symbol in symbols], dtype=np.int64)

    def forward(self, rows: Rows) -> Any:
        return self.table(self.tensor(rows))


class Embedding(Lookup):
    size = 100

    @staticmethod
    def symbols(config: ModuleConfig, document: Document) -> Sequence[str]:
        return [token.lower() for token in document.tokens]

    def pretrain(self, train: Sequence[Document]) -> None:
        # A rare word gets few updates, which must be able to outweigh its random start.
        nn.init.normal_(self.table.weight, std=0.1)


class PartOfSpeech(Lookup):
    @staticmethod
    def symbols(config: ModuleConfig, document: Document) -> Sequence[str]:
        return document.pos

    def pretrain(self, train: Sequence[Document]) -> None:
        self.table.load_state_dict({"weight": skipgram(self.rows(train), len(self.ids) + 1, self.size)})


class Gazetteer(Lookup):
    """One vector for a match and one for none."""

    size = 16
    gated = False
    fixed = (True,)

    @staticmethod
    def symbols(config: ModuleConfig, document: Document) -> Sequence[bool]:
        return document.hits.get(config.name, ())

    def stand_ins(self, train: Sequence[Document]) -> Rows:
        return np.zeros(1, dtype=np.int64)


class Clues(KnowledgeModule):
    """A list's matches, and how far each token resembles its terms."""

    size = 32

    def __init__(self, config: ModuleConfig, facts: int, runtime: Runtime) -> None:
        super().__init__(config, facts, runtime)
        self.linear = nn.Linear(facts, self.size)

    @classmethod
    def survey(cls, config: ModuleConfig, train: Sequence[Document]) -> int:
        return int(train[0].clues[config.name].shape[1])

    def encode(self, document: Document) -> Rows:
        return document.clues[self.config.name]

    def stand_ins(self, train: Sequence[Document]) -> Rows:
        return np.zeros((1, self.facts), dtype=np.float32)

    def forward(self, rows: Rows) -> Any:
        return self.linear(self.tensor(rows))


class Control(Gazetteer):
    """A list of random words, drawn anew for each seed. Its `facts` are the salt of a hash."""

    ONE_IN = 20

    @classmethod
    def survey(cls, config: ModuleConfig, train: Sequence[Document]) -> int:
        return int(torch.randint(2**31, ()))

    def listed(self, token: str) -> bool:
        digest = hashlib.md5(f"{self.facts} {token.lower()}".encode(errors="replace"), usedforsecurity=False)
        return int.from_bytes(digest.digest()) % self.ONE_IN == 0

    def encode(self, document: Document) -> Rows:
        return np.array([*map(self.listed, document.tokens)], dtype=np.int64)


class Morphology(KnowledgeModule):
    """A character CNN. It reads UTF-8 bytes, so no character is unknown."""

    size = 100
    WIDTHS = (2, 3, 4, 5)
    LENGTH = 100
    CHANNELS = 24

    def __init__(self, config: ModuleConfig, facts: int | None, runtime: Runtime) -> None:
        super().__init__(config, facts, runtime)
        self.length = facts or 20  # that of the checkpoints which state none
        self.table = nn.Embedding(256, self.CHANNELS, padding_idx=0)
        filters = self.size // len(self.WIDTHS)
        self.filters = nn.ModuleList(nn.Conv1d(self.CHANNELS, filters, width) for width in self.WIDTHS)

    @classmethod
    def survey(cls, config: ModuleConfig, train: Sequence[Document]) -> int:
        return cls.LENGTH

    def spell(self, token: str) -> bytes:
        """The token between two bytes that UTF-8 never uses. An overlong one keeps its prefix and its suffix."""
        spelling = b"\xfe" + token.encode(errors="replace") + b"\xff"
        half = self.length // 2
        return spelling if len(spelling) <= self.length else spelling[:half] + spelling[-half:]

    def encode(self, document: Document) -> Rows:
        return np.array([*map(self.spell, document.tokens)], dtype=f"S{self.length}")

    def forward(self, rows: Rows) -> Tensor:
        spellings, places = np.unique(rows, return_inverse=True)
        # One window of padding gives the same maximum as any more would.
        used = max(map(len, spellings), default=0) + max(self.WIDTHS)
        characters = spellings.view(np.uint8).reshape(-1, self.length)[:, :used].astype(np.int64)
        embedded = self.table(self.tensor(characters)).mT
        features = torch.cat([convolve(embedded).max(-1).values for convolve in self.filters], -1)
        return features.tanh().index_select(0, self.tensor(places))


class Custom(KnowledgeModule):
    """A user's own function from a document to one row of numbers for each token."""

    def __init__(self, config: ModuleConfig, facts: int, runtime: Runtime) -> None:
        super().__init__(config, facts, runtime)
        self.columns, self.size = facts, max(facts, 32)
        # The bias keeps a row's magnitude from being lost when keys and values are normalised.
        self.linear = nn.Linear(self.columns, self.size)
        self.register_buffer("mean", torch.zeros(self.columns))
        self.register_buffer("deviation", torch.ones(self.columns))

    @classmethod
    def survey(cls, config: ModuleConfig, train: Sequence[Document]) -> int:
        first = next(document for document in train if document.tokens)
        return int(plugin_features(config, [first])[0].shape[1])

    def pretrain(self, train: Sequence[Document]) -> None:
        rows = self.tensor(np.concatenate(plugin_features(self.config, train, self.columns)))
        deviation = rows.std(0, correction=0)
        self.mean, self.deviation = rows.mean(0), deviation.where(deviation > 0, 1.0)

    def rows(self, documents: Sequence[Document]) -> list[Rows]:
        return plugin_features(self.config, documents, self.columns)

    def forward(self, rows: Rows) -> Any:
        return self.linear((self.tensor(rows) - self.mean) / self.deviation)


KINDS: dict[ModuleKind, type[KnowledgeModule]] = {
    "encoder": Encoder,
    "all layers": Encoder,
    "embedding": Embedding,
    "morphology": Morphology,
    "pos": PartOfSpeech,
    "column": Lookup,
    "gazetteer": Gazetteer,
    "clues": Clues,
    "control": Control,
    "custom": Custom,
}
