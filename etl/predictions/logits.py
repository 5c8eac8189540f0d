"""The one place that asks a model about cases and stores its logits.

A row of logits is keyed by a hash of the model and a hash of the input. A result only lists the rows that it needs.
So a case is predicted once, whichever score or audit needs it, on whichever night, and after any crash.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from attendb.etl.predictions.abilities import CanBeAsked
from attendb.etl.runs import Draft, Unit
from attendb.etl.runs.stage import logic
from attendb.etl.tasks import Task
from attendb.models.abilities import Answers, Askable
from attendb.schema.queries import Connection, append, execute

CHUNK_CASES = 1024
CHUNK_LOGITS = 4_000_000
VERSION = 1
"""Raise it when a stored logit would come out otherwise."""


@dataclass(frozen=True)
class Logits:
    """Those of one model for the cases of one task. A table of cases has sequence_id, pathway_id and content."""

    unit: Unit
    stored: CanBeAsked
    task: Task

    @cached_property
    def model(self) -> Askable:
        return self.stored.load()

    @cached_property
    def key(self) -> str:
        """A hash of all that a logit depends on, but for the input."""
        stored, reader = self.stored, logic([f"etl/{self.task.reader}.sql"], VERSION)
        forced = stored.forced + (self.unit.forced if self.unit.kind != "model" else "")
        causes = (stored.weights_hash, stored.reading, stored.labels.given, list(self.task.outputs))
        return self.unit.workspace.digest(*causes, reader, forced)[:16]

    def keyed(self, cases: pl.DataFrame) -> pl.DataFrame:
        """With the column `input`. Equal histories share one, unless the model could tell them apart by id."""
        parts = ["content", "pathway_id"] if self.stored.runs_users_code else ["content"]
        return cases.with_columns(input=pl.concat_str(parts, separator="@"))

    def hold(self, con: Connection, draft: Draft, cases: pl.DataFrame) -> None:
        """Keep the logits of these cases for as long as the result lasts."""
        rows = self.keyed(cases).select(pl.col("input").unique(), model=pl.lit(self.key))
        append(con, "case_facts", rows, draft.id)

    def missing(self, cases: pl.DataFrame) -> pl.DataFrame:
        return self.unit.workspace.pending(self.keyed(cases), "logit_facts", ["input"], model=self.key)

    def ask(self, cases: pl.DataFrame) -> int:
        """Store the logits that are missing, and return how many cases that took."""
        pending = self.missing(cases).filter(pl.col("input").is_first_distinct())
        done = 0
        for rows, answers in self.answers(pending):
            counts = {name: values for name, values in vars(answers).items() if name != "logits"}
            with self.unit.warehouse.write() as con:
                self.store(con, rows.select("input").with_columns(**counts), answers.logits)
            done += len(rows)
            self.unit.workspace.progress(f"Predicting for {self.unit.name}", done, len(pending))
        return done

    def predicted(self, draft: Draft, cases: pl.DataFrame) -> tuple[pl.DataFrame, int]:
        """The cases with their first `logit` and the counts of `logit_facts`, and how many had to be asked about."""
        with self.unit.warehouse.write() as con:
            self.hold(con, draft, cases)
        n_run = self.ask(cases)
        query = "SELECT * EXCLUDE (model, logits), logits[:4] AS logit FROM logit_facts WHERE model = $key"
        stored = self.unit.warehouse.frame(query, key=self.key)
        stored = stored.with_columns(pl.col("logit").bin.reinterpret(dtype=pl.Float32))
        return self.keyed(cases).join(stored, "input", maintain_order="left"), n_run

    def answers(self, cases: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, Answers]]:
        """What the model says now, chunk by chunk."""
        if len(cases):
            with self.task.cases(cases) as found:
                inputs = (case.input for case in found)
                for rows in cases.iter_slices(CHUNK_CASES):
                    yield rows, self.model.ask(list(islice(inputs, len(rows))))

    def store(self, con: Connection, rows: pl.DataFrame, logits: NDArray[Any]) -> None:
        packed = pl.Series([row.tobytes() for row in logits.astype("<f4")], dtype=pl.Binary)
        append(con, "logit_facts", rows.with_columns(model=pl.lit(self.key), logits=packed))

    def read(self, cases: pl.DataFrame) -> Iterator[tuple[pl.DataFrame, NDArray[np.float32]]]:
        """The cases that have logits, in chunks and in no order."""
        bound = {"key": self.key, "cases": self.keyed(cases).select("input").with_row_index()}
        query = "SELECT index, logits FROM cases JOIN logit_facts USING (input) WHERE model = $key"
        with self.unit.warehouse.read() as con:
            one = "SELECT octet_length(logits) // 4 FROM logit_facts WHERE model = ? LIMIT 1"
            for (width,) in con.execute(one, [self.key]).fetchall():
                for batch in execute(con, query, bound).to_arrow_reader(1 + CHUNK_LOGITS // width):
                    rows, packed = pl.DataFrame(batch).get_columns()
                    logits = packed.bin.reinterpret(dtype=pl.Array(pl.Float32, width))
                    yield cases[rows], logits.to_numpy(writable=True)
