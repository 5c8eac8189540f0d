"""The `[comparisons.NAME]` section."""

from pydantic import Field, field_validator

from attendb.etl.study.base import Section


class Comparison(Section):
    """Two audits, edge by edge: two models, two seeds or two cohorts."""

    audits: list[str] = Field(min_length=2, max_length=2)
    """The two audits. The views call the first `a` and the second `b`."""

    @field_validator("audits")
    @classmethod
    def _different(cls, audits: list[str]) -> list[str]:
        if audits[0] == audits[1]:
            raise ValueError("name two different audits")
        return audits
