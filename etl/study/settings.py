"""The keys at the top of a study file that every step may read."""

from pathlib import Path

from pydantic import Field

from attendb.etl.study.base import Section, StudyPath

MOST_THREADS = 4096


class Settings(Section):
    warehouse: StudyPath = Field(default=Path("warehouse.duckdb"), validate_default=True)
    """The DuckDB file that holds every result."""
    title: str | None = None
    """The report's heading. Default: the name of the study's folder."""
    description: str | None = None
    """A few sentences under that heading, such as where the data comes from. Releases show them too."""
    intended_use: str | None = None
    """For the report: in whom, by whom and for which decision the models are meant to be used."""
    limits: str | None = None
    """For the report: where they should not be used, and what the data leaves out."""
    seed: int = Field(default=0, ge=0, lt=2**32)
    """Decides splits, samples, training and every random draw."""
    memory_limit: str = Field(default="4GB", pattern=r"(?i)^\d+(\.\d+)? ?[KMGT]i?B$")
    """How much memory DuckDB may use before it spills to disk, such as `512MB`."""
    threads: int | None = Field(default=None, ge=1, le=MOST_THREADS)
    """How many cores to work on. Default: those that this process may use, within its container's CPU quota."""
    device: str = Field(default="auto", pattern=r"^(auto|cpu|cuda(:\d+)?)$")
    """Where models run: `auto` (CUDA where present), `cpu`, `cuda` or `cuda:1`."""
    wait: float = Field(default=30.0, ge=0)
    """Seconds to wait for another run or a reader before exiting with status 3."""
    keep_versions: int = Field(default=30, ge=1)
    """Versions of each audit's aggregates to keep for the history views."""
