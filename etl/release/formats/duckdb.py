"""attendb.duckdb. It is built from nothing, so no free block or statistic of it ever held a private row."""

from collections.abc import Sequence
from pathlib import Path

import duckdb

from attendb.etl.release.statements import comment_on, create_table
from attendb.etl.release.tables import Table
from attendb.schema.queries import append, literal


def write(tables: Sequence[Table], folder: Path) -> None:
    with duckdb.connect(config={"temp_directory": ""}) as con:
        # The storage of 1.0, so that the older drivers in BI tools can open it.
        path = literal(str(folder / "attendb.duckdb"))
        con.execute(f"ATTACH {path} AS release (STORAGE_VERSION 'v1.0.0'); USE release")
        con.begin()
        for table in tables:
            con.execute(";".join([create_table(table), *comment_on(table)]))
            append(con, table.name, table.rows)
        con.commit()
        con.execute("CHECKPOINT")  # closing would hide a failed checkpoint
