"""A patient's visits."""

from collections.abc import Sequence
from dataclasses import dataclass, field

MIN_HISTORY = 3
"""The visits that precede any visit that the model is trained or scored on."""


@dataclass(frozen=True, slots=True)
class History:
    visits: Sequence[Sequence[str]]
    """The codes of each visit, oldest first."""
    ages: Sequence[int | None]
    """The age in days at each visit, or None where it is unknown."""
    sex: str | None = field(default=None, repr=False)  # the repr identifies a training, which never reads it
    """F or M, or else as the source writes it."""

    def before(self, visit: int) -> "History":
        return History(self.visits[:visit], self.ages[:visit], self.sex)
