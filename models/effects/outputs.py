"""A model's logits on the scale that effects have: log-odds, log-probability or log-rate."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Outputs:
    columns: Mapping[str, int]
    """The model's output for each thing that it can be asked about."""
    targets: Sequence[str]
    """Those to answer for."""
    rivals: Sequence[Sequence[int]] = ()
    """For a softmax, the sets of outputs that share one probability."""
    can_be_held: bool = True
    """Whether targets are tokens. One that a history holds already has no answer, and is no rival."""

    @cached_property
    def _places(self) -> tuple[NDArray[np.intp], list[NDArray[np.intp]]]:
        return np.array([self.columns[x] for x in self.targets]), [np.array(own) for own in self.rivals]

    def answers(self, logits: NDArray[np.float32], held: Sequence[Collection[str]]) -> NDArray[np.float32]:
        """[sequence, target], given the tokens that each sequence holds, or that all do. NaN where there is none."""
        (wanted, rivals), gone = self._places, np.zeros((len(held), logits.shape[1]), bool)
        for row, tokens in enumerate(held if self.can_be_held else ()):
            gone[row, [self.columns[token] for token in tokens if token in self.columns]] = True
        logits = np.where(gone, np.float32(-np.inf), logits)
        for columns in rivals:
            with np.errstate(invalid="ignore"):  # all of them may be held
                lowered = logits[:, columns] - logits[:, columns].max(1, keepdims=True)
            logits[:, columns] = lowered - np.log(np.exp(lowered).sum(1, keepdims=True))
        return np.where(gone, np.float32(np.nan), logits)[:, wanted]
