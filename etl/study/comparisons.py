"""The `[comparisons.NAME]` section."""

from pydantic import Field

from attendb.etl.study.base import Section


class Comparison(Section):
    """Two audits, edge by edge."""

    audits: list[str] = Field(min_length=2, max_length=2)
    """The two audits."""
