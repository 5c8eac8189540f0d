"""The sequences that passed an analysis's filters, and reading them as a model's inputs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

import polars as pl

from attendb.etl.runs.parquet import write_parquet
from attendb.etl.runs.queries import SQL
from attendb.etl.runs.stage import Result, ResultOf
from attendb.etl.runs.workspace import Workspace
from attendb.schema.queries import execute, scalar


@dataclass(frozen=True)
class Selected:
    """The details of a cohort's result."""

    n_pathways: int
    next_step: int
    """Where the filters that need the model go on in `attrition_facts`."""
    targets: Sequence[str]
    related: Sequence[str] | None = None
    parameters: dict[str, Any] = field(default_factory=dict)
    """Those that its candidates were drawn with."""


@dataclass(frozen=True)
class Case:
    """One sequence to infer."""

    sequence_id: str
    pathway_id: str
    content: str
    input: Any
    """What the model's `encode` takes: a history or a text."""
    targets: Sequence[str]


@dataclass(frozen=True)
class CaseFile:
    """Cases in a private Parquet file, to be read in slices while the warehouse is free for others."""

    path: Path
    count: int
    parse: Callable[[pl.DataFrame], list[Case]]

    def read(self, start: int, stop: int) -> list[Case]:
        rows = pl.scan_parquet(self.path, glob=False).filter(
            pl.col("ordinal").is_between(start, stop, "left")
        )
        return self.parse(rows.collect())


@dataclass(frozen=True)
class Cohort:
    """The sequences that passed an audit's filters: the `cohort_facts` of `result`."""

    result: ResultOf[Selected]
    dataset: Result
    query: str
    """The SQL file that joins the relation `chosen` to the dataset, ordered by `ordinal`."""
    parse: Callable[[pl.DataFrame], list[Case]]
    top_k: int
    store_controls: Callable[..., None]
    """Given a connection, a result's id, `most_cases` and `per_case`, fills `contrast_facts`."""
    parse_inputs: Callable[[pl.DataFrame], list[Case]]
    targets: Sequence[str] | None = None

    def inputs(self) -> Self:
        """For reading sequences that need have no target, such as controls."""
        return replace(self, parse=self.parse_inputs, targets=[])

    @contextmanager
    def cases(self, workspace: Workspace, choice: str, **parameters: object) -> Iterator[CaseFile]:
        """The cases that the SQL file `choice` selects from `cohort_facts`, numbered from 0 as `ordinal`."""
        parameters |= {
            "cohort": self.result.id,
            "dataset": self.dataset.id,
            "targets": self.result.details.targets if self.targets is None else self.targets,
        }
        with workspace.scratch() as scratch:
            path = scratch / "cases.parquet"
            with workspace.warehouse.read() as con:
                execute(con, f"CREATE TEMP TABLE chosen AS {SQL.text(choice)}", parameters)
                write_parquet(con, SQL.text(self.query), path, parameters)
                count = scalar(con, "SELECT count(*) FROM chosen")
            yield CaseFile(path, count, self.parse)
