"""What an audit needs of a model and of a cohort, whatever their kind."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from attendb.etl.runs.queries import SQL
from attendb.etl.runs.results import Result
from attendb.etl.runs.workspace import Workspace
from attendb.etl.study.base import Split
from attendb.schema.queries import execute, literal, scalar

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel


def _own_labels(model: "AuditedModel") -> Mapping[str, int]:
    return {label: index for index, label in enumerate(model.labels)}


@dataclass(frozen=True)
class Subject:
    """A model under audit. Nothing heavy happens until `load`."""

    weights_hash: str
    load: Callable[[], "AuditedModel"]
    split: Split = field(default_factory=Split)
    settings: object = None
    """Whatever else decides how it reads a sequence."""
    label_indices: Callable[["AuditedModel"], Mapping[str, int]] = _own_labels
    """The model's output for each of the dataset's labels or codes."""
    has_untrained: bool = True
    """Whether its architecture can be made afresh, for the untrained baseline."""
    scores: Result | None = None
    """The result that holds the splits of patients whom it knew under other ids."""

    @cached_property
    def model(self) -> "AuditedModel":
        return self.load()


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

    result: Result
    dataset: Result
    query: str
    """The SQL file that joins the relation `chosen` to the dataset, ordered by `ordinal`."""
    parse: Callable[[pl.DataFrame], list[Case]]
    top_k: int
    targets: Sequence[str] = ()
    related: Sequence[str] | None = None

    @contextmanager
    def cases(self, workspace: Workspace, choice: str, **parameters: object) -> Iterator[CaseFile]:
        """The cases that the SQL file `choice` selects from `cohort_facts`, numbered from 0 as `ordinal`."""
        parameters |= {"cohort": self.result.id, "dataset": self.dataset.id, "targets": list(self.targets)}
        with workspace.scratch() as scratch:
            path = scratch / "cases.parquet"
            with workspace.warehouse.read() as con:
                execute(con, f"CREATE TEMP TABLE chosen AS {SQL.text(choice)}", parameters)
                execute(
                    con,
                    f"COPY (\n{SQL.text(self.query)}\n) TO {literal(str(path))} (FORMAT parquet)",
                    parameters,
                )
                count = scalar(con, "SELECT count(*) FROM chosen")
            yield CaseFile(path, count, self.parse)
