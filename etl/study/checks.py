"""The `[checks]` section."""

from pydantic import Field

from attendb.etl.study.base import Section


class Checks(Section):
    """What a run must pass. A failed check publishes nothing, and exits 4. A study with a release has the defaults."""

    max_patient_drop: float = Field(default=0.1, ge=0, le=1)
    """The share of its patients that a dataset or imported audit may have lost since the last published run."""
    require: list[str] = []
    """Queries on the warehouse, each of which must give a single `true`."""
