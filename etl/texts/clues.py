"""What a term list says about a token beyond a match, since many mentions only resemble a listed term."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.typing import ArrayLike, NDArray

LONGEST = 10
"""The most tokens in a loose match."""
_GREEK = {
    letter: unicodedata.name(chr(letter)).split()[-1].lower().replace("lamda", "lambda")
    for letter in range(ord("α"), ord("ω") + 1)
}
_NUMBERED = re.compile(r"\d.*")


@lru_cache(maxsize=200_000)
def _bare(word: str) -> str:
    """In lower case, without marks, and with Greek letters spelt out."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKC", word).casefold())).translate(_GREEK)


def _places(matches: Iterable[tuple[int, int]], length: int) -> NDArray[np.bool_]:
    """For each token: whether it lies in a match, begins one, and ends one."""
    places = np.zeros((length, 3), dtype=bool)
    for start, end in matches:
        places[start:end, 0] = places[start, 1] = places[end - 1, 2] = True
    return places


class TermParts:
    """The words, pairs of words and stems of a list's terms."""

    def __init__(self, terms: Iterable[str]) -> None:
        worded = [words for term in terms if (words := [*filter(None, map(_bare, term.split()))])]
        self._joined = {"".join(words) for words in worded}
        self._stems = {stem for term in self._joined if len(stem := _NUMBERED.sub("", term)) > 2}
        self._pairs = {pair for words in worded for pair in pairwise(words)}
        self._in = Counter(word for words in worded for word in set(words))
        self._first, self._last = (Counter(words[place] for words in worded) for place in (0, -1))

    def clues(self, tokens: Sequence[str], matches: Iterable[tuple[int, int]]) -> NDArray[np.float32]:
        """A row for each token, which is all zero if the list is empty. Stored models depend on its columns."""
        words = [*map(_bare, tokens)]
        counts = [[counter[word] for word in words] for counter in (self._in, self._first, self._last)]
        columns: list[ArrayLike] = [
            _places(matches, len(words)),
            _places(self._loose_matches(words), len(words)),
            self._in_pairs(words),
            np.log1p(counts).T / 4,  # about 1 for a word of 50 terms
            [word in self._in for word in words],
            [_NUMBERED.sub("", word) in self._stems for word in words],  # Cdc42p beside a listed CDC7
            [*map(self._has_one_letter_more, words)],
        ]
        return np.column_stack(columns).astype(np.float32)

    def _has_one_letter_more(self, word: str) -> bool:
        """As hRad51 has than a listed RAD51."""
        return len(word) > 3 and (word[1:] in self._joined or word[:-1] in self._joined)

    def _loose_matches(self, words: Sequence[str]) -> Iterator[tuple[int, int]]:
        """As a gazetteer's matches, whatever the case, hyphens and spaces."""
        start = 0
        while start < len(words):
            ends = range(min(start + LONGEST, len(words)), start, -1) if words[start] else ()
            end = next(
                (end for end in ends if words[end - 1] and "".join(words[start:end]) in self._joined), 0
            )
            if end:
                yield start, end
            start = end or start + 1

    def _in_pairs(self, words: Sequence[str]) -> NDArray[np.bool_]:
        """Whether some term goes on from a token to the next word, and leads to it from the word before."""
        linked = np.zeros((len(words), 2), dtype=bool)
        for left, right in pairwise(place for place, word in enumerate(words) if word):
            if (words[left], words[right]) in self._pairs:
                linked[left:right, 0] = linked[left + 1 : right + 1, 1] = True
        return linked
