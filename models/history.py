"""A patient's visits."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any

MIN_HISTORY = 3
"""The visits that precede any visit that the model is trained or scored on."""

_BY_VISIT, _BY_CODE = ("ages", "visit_ids"), ("visits", "kinds", "times", "values")


@dataclass(frozen=True, slots=True)
class History:
    visits: Sequence[Sequence[str]]
    """The codes of each visit, oldest first."""
    ages: Sequence[int | None]
    """The age in days at each visit, or None where it is unknown."""
    sex: str | None = field(default=None, repr=False)  # the repr identifies a training, which never reads it
    """F or M, or else as the source writes it."""
    now: float | None = field(default=None, repr=False)
    """The age in days at which the model is asked, where that is not the last visit's."""
    kinds: Sequence[Sequence[str]] | None = field(default=None, repr=False)
    """For each code of each visit: diagnoses, procedures, drugs or labs. None if all are diagnoses."""
    times: Sequence[Sequence[float | None]] | None = field(default=None, repr=False)
    """For each code, the age in days with the time of day. None if visits are all that is known."""
    values: Sequence[Sequence[float | None]] | None = field(default=None, repr=False)
    """For each code, its measured value, if any."""
    patient_id: str | None = field(default=None, repr=False, compare=False)
    """As the dataset writes it, so that a model can look up features of its own."""
    visit_ids: Sequence[str | None] | None = field(default=None, repr=False, compare=False)
    """The source's id of each visit, if it has one. Where a day joins several visits, the last."""

    def before(self, visit: int) -> "History":
        return replace(self, **{name: rows[:visit] for name, rows in self._rows(*_BY_VISIT, *_BY_CODE)})

    def keeping(self, kept: Sequence[Sequence[bool]]) -> "History":
        """With the codes that `kept` marks. An emptied visit goes."""
        left = [any(marks) for marks in kept]
        fields: dict[str, Any] = {
            name: [list(compress(row, marks)) for row, marks in compress(zip(rows, kept, strict=True), left)]
            for name, rows in self._rows(*_BY_CODE)
        }
        fields |= {name: list(compress(row, left)) for name, row in self._rows(*_BY_VISIT)}
        return replace(self, **fields)

    def until(self, time: float) -> "History":
        """As it was known at the age of `time` days, and asked about then. Without `times`, ages decide."""
        times = self.times or [[age] * len(visit) for age, visit in zip(self.ages, self.visits, strict=True)]
        known = self.keeping([[at is not None and at <= time for at in row] for row in times])
        return replace(known, now=time)

    def without(self, code: str) -> "History":
        return self.keeping([[other != code for other in visit] for visit in self.visits])

    def replacing(self, code: str, other: str) -> "History":
        return replace(self, visits=[[other if x == code else x for x in visit] for visit in self.visits])

    def _rows(self, *names: str) -> list[tuple[str, Any]]:
        return [(name, rows) for name in names if (rows := getattr(self, name)) is not None]
