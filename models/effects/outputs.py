"""A model's logits on the scale that effects have: log-odds, log-probability or log-rate."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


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
    def _wanted(self) -> Tensor:
        return torch.tensor([self.columns[target] for target in self.targets])

    @cached_property
    def _rivals(self) -> list[Tensor]:
        return [torch.tensor(columns) for columns in self.rivals]

    def answers(self, logits: Tensor, held: Sequence[Collection[str]]) -> NDArray[np.float32]:
        """[sequence, target], given the tokens that each sequence holds, or that all do. NaN where there is none."""
        gone = np.zeros((len(held), logits.shape[1]), bool)
        for row, tokens in enumerate(held if self.can_be_held else ()):
            gone[row, [self.columns[token] for token in tokens if token in self.columns]] = True
        logits = logits.masked_fill(torch.from_numpy(gone), -torch.inf)
        for columns in self._rivals:
            logits[:, columns] = logits[:, columns].log_softmax(1)
        return logits[:, self._wanted].nan_to_num(torch.nan, neginf=torch.nan).numpy()
