"""One sequence as a model reads it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from attendb.errors import InputError

NO_UNIT = -1
MOST_TOKENS = 8192
"""Positions in a sequence. Its attention, and so the memory to audit it, grows with the square."""


@dataclass(frozen=True)
class Encoded:
    """A model's input, and how its positions form units: the codes, words or pieces that get rows."""

    inputs: Mapping[str, NDArray[Any]]
    """The model's input arrays, each with one entry per position."""
    units: NDArray[np.int64]
    """For each position, its unit's number, counted from 0 in order; NO_UNIT for special and unknown ones."""
    tokens: Sequence[str]
    """The text of each unit."""
    truncated: bool = False
    """Whether the token limit cut something off."""

    def __post_init__(self) -> None:
        if not len(self.units) or any(len(values) != len(self.units) for values in self.inputs.values()):
            raise InputError(
                "a model's encode must give `units` and each input one entry per position, at least one"
            )
        if len(self.units) > MOST_TOKENS:
            raise InputError(
                f"a model's encode gave {len(self.units):,} positions, and the limit is {MOST_TOKENS:,}; "
                "keep the newest events, and set `truncated`"
            )

    def __len__(self) -> int:
        return len(self.units)

    @property
    def positions(self) -> NDArray[np.intp]:
        """The position of each unit's first piece."""
        highest = np.maximum.accumulate(self.units)
        return np.searchsorted(highest, np.arange(len(self.tokens)))

    def without(self, *gone: int) -> "Encoded":
        """The same sequence with the positions of some units, given in order, taken out."""
        kept = ~np.isin(self.units, gone)
        inputs, units = {name: values[kept] for name, values in self.inputs.items()}, self.units[kept]
        tokens = [token for unit, token in enumerate(self.tokens) if unit not in gone]
        return Encoded(inputs, units - np.searchsorted(gone, units), tokens, self.truncated)


def shared_start(trunk: Encoded, branch: Encoded) -> int:
    size = min(len(trunk), len(branch))
    for name, values in trunk.inputs.items():
        differing = (values[:size] != branch.inputs[name][:size]).nonzero()[0]
        size = int(differing[0]) if len(differing) else size
    return size
