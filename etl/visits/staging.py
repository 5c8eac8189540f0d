"""Where a format's rows wait, as written, until every file has been read."""

import glob
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import count
from pathlib import Path
from typing import Any, Literal

import duckdb
import polars as pl

from attendb.etl.runs.queries import SQL
from attendb.etl.tables.bad_rows import BadRows, Source
from attendb.etl.tables.dates import split_clock
from attendb.etl.tables.table import scan_table
from attendb.etl.tables.values import require
from attendb.models.progress import Progress
from attendb.schema.queries import append, scalar

Staged = Literal["diagnoses", "encounters", "patients"]

MAX_CELL = 1000
"""Bytes in an id, a code or a date."""

# Bytes. The limit is for the whole process, of which the libraries and one batch take a fixed part.
_OUTSIDE_DUCKDB = 400_000_000
_LEAST_FOR_DUCKDB = 100_000_000
_A_THREAD = 50_000_000

# `source` numbers the file and `line` is the row in it. `day` and `birth` are as written, less the clock.
_ROW = {"source": pl.Int32(), "line": pl.Int64(), "patient_id": pl.String()}
_VISIT = {"visit_id": pl.String(), "day": pl.String(), "seconds": pl.Int32()}
_PERSON = {"birth": pl.String(), "sex": pl.String()}
_CODE = {"age_days": pl.Float64(), "code": pl.String(), "label": pl.String(), "icd_version": pl.Int8()}
_SCHEMAS: dict[Staged, pl.Schema] = {
    "diagnoses": pl.Schema(_ROW | _VISIT | _PERSON | _CODE),
    "encounters": pl.Schema(_ROW | _VISIT),
    "patients": pl.Schema(_ROW | _PERSON),
}
_SEXES = {"f": "F", "female": "F", "woman": "F", "m": "M", "male": "M", "man": "M"}


def spilling_database(folder: str, memory_limit: str) -> duckdb.DuckDBPyConnection:
    """A database in memory that keeps in `folder` what does not fit."""
    connection = duckdb.connect(config={"temp_directory": folder, "autoinstall_known_extensions": False})
    limit = scalar(connection, "SELECT parse_formatted_bytes($limit)", limit=memory_limit)
    share = max(limit - _OUTSIDE_DUCKDB, _LEAST_FOR_DUCKDB)
    threads = min(scalar(connection, "SELECT current_setting('threads')"), share // _A_THREAD)
    return connection.execute(
        f"SET memory_limit = '{share}B'; SET threads = {threads}; SET enable_progress_bar = false"
    )


class Staging:
    """Takes frames with `_row` and these columns, of which only `patient_id` and `code` are needed:

    diagnoses: patient_id, code (one, or a list), label, icd_version, visit_id, date, age_days, birth, sex
    encounters: patient_id, visit_id, date; the date of an encounter prevails over that of its diagnoses
    patients: patient_id, birth, sex
    """

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        folder: Path,
        bad_rows: BadRows,
        progress: Progress,
        scratch: Path,
        encoding: str | None,
    ) -> None:
        self.connection, self.bad_rows, self.scratch, self.encoding = connection, bad_rows, scratch, encoding
        self.folder, self._progress, self._parts = folder, progress, count()
        self.counts: Counter[str] = Counter()
        self.labels: dict[str, str] = {}
        """Names for codes from a vocabulary that came with the data."""
        self.sources: list[str] = []
        self.staged: Counter[Staged] = Counter()
        self.masks_old_age = False
        """Whether ages over 89 were moved to 300, as in MIMIC-III."""
        for table, schema in _SCHEMAS.items():
            self._write(table, pl.DataFrame(schema=schema))
        connection.execute("SET VARIABLE folder = ?", [glob.escape(str(folder))])
        self.run("create_staging")

    def _write(self, table: Staged, frame: pl.DataFrame) -> None:
        # Parquet parts are quicker than inserts and take no memory. The suffix keeps them from passing for
        # input where the study lies in the dataset's folder.
        whole = frame.cast({name: _SCHEMAS[table][name] for name in frame.columns})
        whole = whole.match_to_schema(_SCHEMAS[table], missing_columns="insert")
        whole.write_parquet(
            self.folder / f"{table}-{next(self._parts)}.part", compression="lz4", statistics=False
        )

    def run(self, name: str, **values: Any) -> duckdb.DuckDBPyConnection:
        return SQL.run(self.connection, f"visits/{name}", **values)

    def insert(self, table: str, frame: pl.DataFrame) -> None:
        append(self.connection, table, frame)

    def each(self, paths: Sequence[Path], label: str = "files") -> Iterator[Path]:
        for done, path in enumerate(paths):
            self._progress(label, done, len(paths))
            yield path
        self._progress(label, len(paths), len(paths))

    def scan(
        self, paths: Sequence[Path], required: Sequence[str], optional: Sequence[str] = (), **options: Any
    ) -> Iterator[tuple[Path, pl.DataFrame]]:
        """Batches of these tables, with each optional column present, if only as nulls."""
        for path in self.each(paths):
            for frame in scan_table(
                path, required, optional, bad_rows=self.bad_rows, encoding=self.encoding, **options
            ):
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
        too_long = pl.any_horizontal(pl.col(pl.String).exclude("label").str.len_bytes() > MAX_CELL)
        reason = f"an id, code or date is longer than {MAX_CELL} bytes, the limit. Check the columns"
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
        self._write(
            table, frame.rename({"_row": "line"}).with_columns(source=self.sources.index(str(source)))
        )
        self.staged[table] += len(frame)
        self.keep_rejected()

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
