"""Longest match of a term list over tokens."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple

from attendb.etl.texts.clues import TermParts
from attendb.etl.texts.tokens import PIECE

_DASHES = re.compile("[\u2010-\u2015\u2212]")


class Term(NamedTuple):
    text: str
    exact: bool = False
    """Whether letter case must agree."""


@lru_cache(maxsize=200_000)
def _key(text: str) -> str:
    """Terms and tokens are cut into the same pieces, so "IL-2" matches however a corpus tokenized it."""
    if text.isascii() and text.isalnum():
        return text
    plain = _DASHES.sub("-", unicodedata.normalize("NFKC", text)).replace("’", "'")
    return " ".join(PIECE.findall(plain))


class Gazetteer:
    """A set of terms. Matching costs a few set look-ups a token, whatever their number."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._exact: set[str] = set()
        self._folded: set[str] = set()
        self._prefixes: set[str] = set()
        for term in terms:
            key = _key.__wrapped__(term.text)
            folded = key.casefold()
            if term.exact:
                self._exact.add(key)
            else:
                self._folded.add(folded)
            while (cut := folded.rfind(" ")) > 0 and (folded := folded[:cut]) not in self._prefixes:
                self._prefixes.add(folded)

    def terms(self) -> list[Term]:
        """In one form and order for all lists that match the same."""
        return sorted([*(Term(key, True) for key in self._exact), *map(Term, self._folded)])

    @cached_property
    def parts(self) -> TermParts:
        return TermParts(term.text for term in self.terms())

    def matches(self, words: Sequence[str]) -> list[tuple[int, int]]:
        """Token ranges (end exclusive) of the longest matches, from left to right, none overlapping."""
        keys = [_key(word) for word in words]
        found, start = [], 0
        while start < len(keys):
            best = start
            for end in range(start + 1, len(keys) + 1):
                phrase = " ".join(keys[start:end])
                if (folded := phrase.casefold()) in self._folded or phrase in self._exact:
                    best = end
                if folded not in self._prefixes:
                    break
            if best > start:
                found.append((start, best))
            start = max(best, start + 1)
        return found

    def hits(self, words: Sequence[str]) -> list[bool]:
        """For each word, whether it lies in a match."""
        hits = [False] * len(words)
        for start, end in self.matches(words):
            hits[start:end] = [True] * (end - start)
        return hits
