"""The scratch database that a format's rows are put in, as written, until every file has been read."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import duckdb
import polars as pl

from attendb.etl.queries import SQL
from attendb.etl.sources.bad_rows import BadRows, Source
from attendb.etl.sources.dates import split_clock
from attendb.etl.sources.table import scan_table
from attendb.etl.sources.values import require
from attendb.models.progress import Progress
from attendb.schema.queries import append

Staged = Literal["diagnoses", "encounters", "patients"]

MAX_CELL = 1000
"""Characters in an id, a code or a date."""

_SEXES = {"f": "F", "female": "F", "woman": "F", "m": "M", "male": "M", "man": "M"}


class Stage:
    """Takes frames with `_row` and these columns, of which only `patient_id` and `code` are needed:

    diagnoses: patient_id, code (one, or a list), icd_version, visit_id, date, age_days, birth, sex
    encounters: patient_id, visit_id, date; the date of an encounter prevails over that of its diagnoses
    patients: patient_id, birth, sex
    """

    def __init__(self, connection: duckdb.DuckDBPyConnection, bad_rows: BadRows, progress: Progress) -> None:
        self.connection, self.bad_rows, self._progress = connection, bad_rows, progress
        self.counts: Counter[str] = Counter()
        self.labels: dict[str, str] = {}
        self.sources: list[str] = []
        self.masks_old_age = False
        """Whether ages over 89 were moved to 300, as in MIMIC-III."""
        self.run("create_stage")

    def run(self, name: str, **values: Any) -> duckdb.DuckDBPyConnection:
        return SQL.run(self.connection, f"histories/{name}", **values)

    def insert(self, table: str, frame: pl.DataFrame) -> None:
        append(self.connection, table, frame)

    def each(self, paths: Sequence[Path]) -> Iterator[Path]:
        for done, path in enumerate(paths):
            self._progress("files", done, len(paths))
            yield path
        self._progress("files", len(paths), len(paths))

    def scan(
        self, paths: Sequence[Path], required: Sequence[str], optional: Sequence[str] = (), **options: Any
    ) -> Iterator[tuple[Path, pl.DataFrame]]:
        """Batches of these tables, with each optional column present, if only as nulls."""
        for path in self.each(paths):
            for frame in scan_table(path, required, optional, bad_rows=self.bad_rows, **options):
                absent = (
                    pl.lit(None, pl.String).alias(name) for name in optional if name not in frame.columns
                )
                yield path, frame.with_columns(absent)

    def leave_out(self, frame: pl.DataFrame, unwanted: pl.Expr, item: str) -> pl.DataFrame:
        """The frame less the rows that are no diagnosis for us, which are counted as `item`."""
        kept = frame.filter(~unwanted.fill_null(True))
        self.counts[item] += len(frame) - len(kept)
        return kept

    def add(self, table: Staged, source: Source, frame: pl.DataFrame) -> None:
        if table == "diagnoses":
            frame = self.with_a_code(frame)
            frame = frame if frame["code"].dtype == pl.String else frame.explode("code")
        frame = require(frame, "patient_id", source, self.bad_rows)
        too_long = pl.any_horizontal(pl.col(pl.String).str.len_bytes() > MAX_CELL)
        reason = f"an id, code or date is longer than {MAX_CELL} characters, the limit. Check the columns"
        frame = self.bad_rows.sift(frame, too_long, source, reason)
        if "date" in frame.columns:
            frame = frame.hstack(split_clock(frame["date"])).drop("date")
        if "birth" in frame.columns:
            frame = frame.with_columns(birth=split_clock(frame["birth"])["day"])
        if "sex" in frame.columns:
            known = (
                pl.col("sex").str.to_lowercase().replace_strict(_SEXES, default=None, return_dtype=pl.String)
            )
            frame = frame.with_columns(sex=pl.coalesce(known, "sex"))
        if str(source) not in self.sources:
            self.sources.append(str(source))
        self.insert(
            table, frame.rename({"_row": "line"}).with_columns(source=self.sources.index(str(source)))
        )
        self.keep_rejected()

    def name_codes(self, pairs: pl.DataFrame) -> None:
        """Note the source's own (code, label) pairs. Of two labels, the first in order of text stays."""
        for code, label in pairs.drop_nulls().unique().iter_rows():
            self.labels[code] = min(label, self.labels.get(code, label))

    def with_a_code(self, frame: pl.DataFrame) -> pl.DataFrame:
        empty = pl.col("code").is_null()
        if frame["code"].dtype != pl.String:
            frame, empty = (
                frame.with_columns(pl.col("code").list.drop_nulls()),
                pl.col("code").list.len() == 0,
            )
        return self.leave_out(frame, empty, "rows without a code")

    def keep_rejected(self) -> None:
        if len(rejected := self.bad_rows.take()):
            self.insert("rejected", rejected.rename({"row": "line"}))

    def report(self, rows: pl.DataFrame) -> None:
        """Treat staged rows (source, line, reason) as bad, the earliest first."""
        for (source, reason), lines in rows.sort("source", "line").group_by(
            "source", "reason", maintain_order=True
        ):
            self.bad_rows.report(self.sources[source], lines["line"], reason)

    def locate(self, name: str, **values: Any) -> str:
        """The file and row that the query of this name finds."""
        [(source, line)] = self.run(name, **values).fetchall()
        return f"{self.sources[source]}, row {line}"
