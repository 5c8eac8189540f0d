"""A patient's visits."""

from collections.abc import Sequence
from dataclasses import dataclass

MIN_HISTORY = 3
"""The visits that precede any visit that the model is trained or scored on."""


@dataclass(frozen=True, slots=True)
class History:
    visits: Sequence[Sequence[str]]
    """The codes of each visit, oldest first."""
    ages: Sequence[int | None]
    """The age in days at each visit, or None where it is unknown."""

    def before(self, visit: int) -> "History":
        return History(self.visits[:visit], self.ages[:visit])
