"""What a mi-RIM model reads. Nothing here imports torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Span(NamedTuple):
    """A mention, in characters of the original text. The end is exclusive."""

    start: int
    end: int
    label: str


@dataclass(frozen=True)
class Document:
    """One text. `offsets`, `pos` and each list of `hits` and `columns` have one entry for each token."""

    tokens: Sequence[str]
    offsets: Sequence[tuple[int, int]]
    pos: Sequence[str] = ()
    hits: Mapping[str, Sequence[bool]] = field(default_factory=dict)
    """For each gazetteer module, by name: whether the token lies in a match."""
    label: str | None = None
    spans: Sequence[Span] = ()
    """Gold mentions. One that cuts a token, or lies inside another, is still scored as it stands."""
    alternatives: Sequence[Span] | None = None
    """BioCreative II's ALTGENE spans. None where the corpus has no such annotation."""
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each column module, by name: the token's value."""
    clues: Mapping[str, NDArray[np.float32]] = field(default_factory=dict, repr=False, compare=False)
    """For each gazetteer module that reads them, by name: a row of numbers on how the token resembles the terms."""
