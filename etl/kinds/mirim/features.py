"""Give each of a mi-RIM model's modules what it reads of a document."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from attendb.errors import InputError
from attendb.etl.kinds.mirim.settings import ColumnModule, MirimSettings
from attendb.etl.texts.document import RawDocument
from attendb.etl.texts.gazetteer import Gazetteer
from attendb.etl.texts.pos import pos_tags
from attendb.etl.texts.term_lists import load_gazetteer
from attendb.etl.texts.tokens import tokenize
from attendb.models.mirim.document import Document

MOST_TOKENS = 10_000
"""Of a document in training or in an ablation. The memory for one grows with its length."""


@dataclass(frozen=True)
class Features:
    gazetteers: Mapping[str, Gazetteer]
    with_pos: bool
    columns: Mapping[str, str]
    """The annotation that each column module reads."""

    @classmethod
    def of(cls, model: MirimSettings) -> Self:
        return cls(
            {name: load_gazetteer([module, *module.also]) for name, module in model.lists.items()},
            any(module.kind in ("pos", "custom") for module in model.modules.values()),
            {
                name: module.annotation
                for name, module in model.modules.items()
                if isinstance(module, ColumnModule)
            },
        )

    def __call__(self, document: RawDocument, whole_words: bool = True) -> Document:
        tokens = tokenize(document.text, document.tokenizer, whole_words)
        words = [token.text for token in tokens]
        return Document(
            words,
            [(token.start, token.end) for token in tokens],
            pos_tags(words) if self.with_pos else (),
            {name: gazetteer.hits(words) for name, gazetteer in self.gazetteers.items()},
            document.label,
            document.spans,
            document.alternatives,
            {name: document.annotations[annotation] for name, annotation in self.columns.items()},
        )


def refuse_overlong(documents: list[RawDocument], dataset: str) -> list[RawDocument]:
    for document in (document for document in documents if len(document.text) > MOST_TOKENS):
        if (count := len(tokenize(document.text, document.tokenizer))) > MOST_TOKENS:
            raise InputError(
                f"datasets.{dataset}: the document on row {document.row} of its file has {count:,} tokens, and a "
                f"mi-RIM is trained and ablated on at most {MOST_TOKENS:,}. Split it."
            )
    return documents
