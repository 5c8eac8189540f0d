"""The `[comparisons.NAME]` section."""

from typing import Self

from pydantic import Field, model_validator

from attendb.etl.study.base import Section


class Comparison(Section):
    """Two audits or two effect graphs, link by link: two models, two seeds or two cohorts."""

    audits: list[str] = Field(default=[], min_length=2, max_length=2)
    """The two audits. The views call the first `a` and the second `b`."""
    effects: list[str] = Field(default=[], min_length=2, max_length=2)
    """Or else the two effect graphs."""

    @property
    def compared(self) -> tuple[tuple[str, str], ...]:
        """The kind and name of each."""
        return (*(("audit", name) for name in self.audits), *(("effect", name) for name in self.effects))

    @model_validator(mode="after")
    def _different(self) -> Self:
        if len(self.compared) != 2 or len(set(self.compared)) != 2:
            raise ValueError(
                "name two different audits in `audits`, or two different effect graphs in `effects`"
            )
        return self
