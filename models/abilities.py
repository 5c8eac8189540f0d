"""The second of a model's three abilities: it can be asked. Nothing here needs torch.

The first, to have predictions, is rows in the warehouse. The third, to show its attention, is `AuditedModel`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from attendb.models.history import History


@dataclass(frozen=True)
class Answers:
    """One entry for each history or text."""

    logits: NDArray[np.float64]
    """[input, label]."""
    truncated: NDArray[np.bool_]
    """Whether the model's length limit cut the input."""
    n_events: NDArray[np.int64]
    """The events of a history, or the words of a text."""
    n_unknown: NDArray[np.int64]
    """Those of them that the model has no token for."""
    n_read: NDArray[np.int64]
    """Those that reached it: known, and within its length limit."""


class Askable(Protocol):
    """A model that gives logits for any histories or texts. The members mean what they do in `AuditedModel`."""

    labels: Sequence[str]
    multi_label: bool = True
    rates: bool = False
    exclusive: Sequence[Sequence[str]] = ()

    def binned(self, history: History) -> History:
        return history

    def ask(self, items: Sequence[History | str]) -> Answers: ...
