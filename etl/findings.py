"""A study's findings in a few lines, for the end of a run."""

from pathlib import Path


def study_findings(study: Path, only: str | None = None) -> str:
    return ""
