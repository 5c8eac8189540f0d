"""Reading the chosen sequences as a model's inputs."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path
from typing import Any

import polars as pl

from attendb.etl.runs import SQL, Workspace
from attendb.etl.runs.parquet import write_parquet


@dataclass(frozen=True)
class Case:
    """One sequence to infer."""

    sequence_id: str
    pathway_id: str
    content: str
    input: Any
    """What the model's `encode` takes: a history or a text."""
    targets: Sequence[str]


Parse = Callable[[pl.DataFrame], Iterable[Case]]
BATCH_ROWS = 250_000
IDS = ("sequence_id", "pathway_id", "content")


@dataclass(frozen=True)
class CaseFile:
    """Cases in a private Parquet file, to be read in slices while the warehouse is free for others.

    Rows belong to the case `ordinal` or, where the file has a column `last`, to all from there to that one.
    """

    path: Path
    count: int
    parse: Parse

    def __iter__(self) -> Iterator[Case]:
        return self.read(0, self.count)

    def read(self, start: int, stop: int) -> Iterator[Case]:
        """A history may have thousands of events, so only about BATCH_ROWS of them are in memory at a time."""
        rows, ordinal = pl.scan_parquet(self.path, glob=False), pl.col("ordinal")
        last = pl.col("last") if "last" in rows.collect_schema() else ordinal
        sizes = rows.filter(ordinal < stop, last >= start).group_by(ordinal).len().sort(ordinal).collect()
        if sizes.is_empty():
            return iter(())
        batch = pl.col("len").cast(pl.Int64).cum_sum() // BATCH_ROWS
        spans = sizes.group_by(batch, maintain_order=True).agg(a=ordinal.min(), b=ordinal.max())
        batches = (rows.filter(ordinal.is_between(a, b)).collect() for _, a, b in spans.rows())
        first = sizes["ordinal"][0]
        return islice(chain.from_iterable(map(self.parse, batches)), start - first, stop - first)


@contextmanager
def case_file(
    workspace: Workspace, chosen: pl.DataFrame, query: str, parse: Parse, **parameters: object
) -> Iterator[CaseFile]:
    """What the SQL file `query` makes of the relation `chosen`, whose rows are numbered from 0 as `ordinal`."""
    with workspace.scratch() as scratch:
        path, numbered = scratch / "cases.parquet", chosen.with_columns(ordinal=pl.int_range(pl.len()))
        with workspace.warehouse.read() as con:
            write_parquet(con, SQL.text(query), path, parameters | {"chosen": numbered})
        yield CaseFile(path, len(chosen), parse)
