"""attendb.sqlite. Like the DuckDB file, it is built from nothing."""

import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

import polars as pl

from attendb.etl.release.statements import create_table
from attendb.etl.release.tables import Table
from attendb.schema.queries import identifier


def write(tables: Sequence[Table], folder: Path) -> None:
    with closing(sqlite3.connect(folder / "attendb.sqlite", isolation_level=None)) as con:
        con.execute("BEGIN")
        for table in tables:
            con.execute(create_table(table))
            rows = table.rows.with_columns(pl.selectors.datetime().dt.to_string("%Y-%m-%d %H:%M:%S"))
            places = ", ".join("?" * rows.width)
            con.executemany(f"INSERT INTO {identifier(table.name)} VALUES ({places})", rows.iter_rows())
        con.execute("COMMIT")
