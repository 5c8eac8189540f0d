"""The baseline that only looks words up in one list."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from attendb.etl.texts.document import RawDocument
from attendb.etl.texts.gazetteer import Gazetteer
from attendb.etl.texts.tokens import tokenize
from attendb.models.mirim.document import Span

Bounds = list[tuple[int, int]]


def matches(gazetteer: Gazetteer, document: RawDocument) -> Bounds:
    """In characters."""
    tokens = tokenize(document.text, document.tokenizer)
    found = gazetteer.matches([token.text for token in tokens])
    return [(tokens[start].start, tokens[end - 1].end) for start, end in found]


@dataclass(frozen=True)
class Lookup:
    label: str
    """That of a match, or of a document with one."""
    otherwise: str | None
    """That of any other document. None in tagging."""

    @classmethod
    def fit(cls, train: Sequence[RawDocument], found: Sequence[Bounds], positive: set[str]) -> Self | None:
        """With the label, among the `positive` if there are any, for which the matches have the best F1."""
        gold, right, claimed = Counter[str](), Counter[str](), 0
        for document, bounds in zip(train, found, strict=True):
            if document.label is None:
                claimed += len(bounds)
                gold.update(span.label for span in document.spans)
                right.update(span.label for span in document.spans if span[:2] in bounds)
            else:
                claimed += bool(bounds)
                gold[document.label] += 1
                right[document.label] += bool(bounds)
        commonest = sorted(gold, key=lambda label: (-gold[label], label))
        if not (candidates := [label for label in commonest if label in (positive or gold)]):
            return None
        best = max(candidates, key=lambda label: right[label] / (claimed + gold[label]))
        others = [label for label in commonest if label != best] or [best]
        return cls(best, None if train[0].label is None else others[0])

    def answer(self, found: Bounds) -> str | list[Span]:
        if self.otherwise is None:
            return [Span(*bounds, self.label) for bounds in found]
        return self.label if found else self.otherwise
