"""A stage: one step of a unit's work, whose result is stored and reused until its cause changes."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from attendb.analytics.cautions import Topic

D = TypeVar("D")
D_co = TypeVar("D_co", covariant=True)
ROOT = Path(__file__).parents[2]


def logic(*sql: str, version: int = 1) -> str:
    """A hash of how something is computed. Raise `version` when its Python comes to compute something else.

    Each of `sql` is a pattern for SQL files, from the package's root. Their comments and layout do not count.
    """
    words = []
    for pattern in sql:
        paths = sorted(ROOT.glob(f"{pattern}.sql"))
        assert paths, f"no SQL file matches {pattern}"
        lines = (line for path in paths for line in path.read_text(encoding="utf-8").splitlines())
        words += [word for line in lines if not line.lstrip().startswith("--") for word in line.split()]
    return hashlib.sha256(repr((words, version)).encode()).hexdigest()[:16] if sql or version > 1 else ""


@dataclass(frozen=True)
class Result:
    """The stored output of a stage. Its rows carry `id`."""

    id: int
    fingerprint: str


@dataclass(frozen=True)
class ResultOf(Result, Generic[D_co]):
    details: D_co


@dataclass
class Draft:
    """A result that is being built."""

    id: int
    fingerprint: str
    logic: str
    cautions: list[tuple[Topic, str, str | None]] = field(default_factory=list)
    extra_rows: int = 0
    """Rows that it wrote to tables which have no `result_id`."""

    def caution(self, topic: Topic, message: str, about: str | None = None) -> None:
        """It is repeated on every run while the result is current."""
        self.cautions.append((topic, message, about))


@dataclass(frozen=True)
class Stage(Generic[D]):
    name: str
    details: type[D]
    """A dataclass of the small facts that later stages need, or NoneType."""
    sql: tuple[str, ...] = ()
    """Every SQL file that it runs, as for `logic`."""
    version: int = 1

    def read(self, result: Result, stored: Mapping[str, Any]) -> ResultOf[D]:
        known = [each.name for each in fields(self.details)] if is_dataclass(self.details) else []
        details = self.details(**{name: stored[name] for name in known if name in stored})
        return ResultOf(result.id, result.fingerprint, details)
