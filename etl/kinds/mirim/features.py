"""Give each of a mi-RIM model's modules what it reads of a document."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

from attendb.etl.kinds.mirim.settings import GazetteerModule, MirimSettings
from attendb.etl.texts.document import RawDocument
from attendb.etl.texts.gazetteer import Gazetteer
from attendb.etl.texts.pos import pos_tags
from attendb.etl.texts.term_lists import load_gazetteer
from attendb.etl.texts.tokens import tokenize
from attendb.models.mirim.document import Document


@dataclass(frozen=True)
class Features:
    gazetteers: Mapping[str, Gazetteer]
    with_pos: bool

    @classmethod
    def of(cls, model: MirimSettings) -> Self:
        gazetteers = {
            name: load_gazetteer([module, *module.also])
            for name, module in model.modules.items()
            if isinstance(module, GazetteerModule)
        }
        return cls(gazetteers, any(module.kind in ("pos", "custom") for module in model.modules.values()))

    def __call__(self, document: RawDocument) -> Document:
        tokens = tokenize(document.text, document.tokenizer)
        words = [token.text for token in tokens]
        return Document(
            words,
            [(token.start, token.end) for token in tokens],
            pos_tags(words) if self.with_pos else (),
            {name: gazetteer.hits(words) for name, gazetteer in self.gazetteers.items()},
            document.label,
            document.spans,
            document.alternatives,
        )
