"""What becomes of a row that cannot be used: it stops the load, or it is set aside with its reason."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import polars as pl

from attendb.errors import InputError


@dataclass(frozen=True)
class Fetched:
    """A query's rows, kept as a Parquet file."""

    path: Path

    def __str__(self) -> str:
        return "the query"


Table = Path | Fetched
Source = Table | str
"""A table, or what a message calls it."""

_REJECTED = pl.Schema({"file": pl.String(), "row": pl.Int64(), "reason": pl.String()})


@dataclass
class BadRows:
    """The `bad_rows` setting at work. A reason names the column and the cure, never the cell's content."""

    policy: Literal["stop", "reject"] | None = None
    """None where the study has no such setting for the file, so that errors do not offer it."""
    _rejected: pl.DataFrame = field(default_factory=_REJECTED.to_frame, init=False)

    def report(self, source: Source, rows: pl.Series | list[int], reason: str) -> None:
        if len(rows) == 0:
            return
        if self.policy != "reject":
            offer = ' To set such rows aside and go on, set bad_rows = "reject".' if self.policy else ""
            raise InputError(f"{source}, row {rows[0]}: {reason}.{offer}")
        found = pl.select(file=pl.lit(str(source)), row=pl.Series(rows), reason=pl.lit(reason))
        self._rejected.extend(found.cast(_REJECTED))

    def sift(self, frame: pl.DataFrame, bad: pl.Expr, source: Source, reason: str) -> pl.DataFrame:
        """Report the rows where `bad` is true, and return the others."""
        rows = frame.filter(bad)["_row"]
        self.report(source, rows, reason)
        return frame.filter(~bad.fill_null(False)) if len(rows) else frame

    def take(self) -> pl.DataFrame:
        """The rows rejected since the last call: file, row, reason."""
        taken, self._rejected = self._rejected, _REJECTED.to_frame()
        return taken


STOP = BadRows()
"""For a table whose bad rows cannot be set aside."""
