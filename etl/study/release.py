"""The `[release]` section."""

from pathlib import Path

from pydantic import Field

from attendb.etl.study.base import Section, StudyPath


class Release(Section):
    """A folder of aggregates for BI tools, published at the end of each run."""

    path: StudyPath = Field(default=Path("release"), validate_default=True)
    """The folder that holds the versions, and `current`."""
