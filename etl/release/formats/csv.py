"""One CSV file to a table, in UTF-8. Text that a spreadsheet would run gets an apostrophe in front."""

from collections.abc import Sequence
from pathlib import Path

from attendb.etl.release.tables import Table
from attendb.etl.terminal.printing import inert_cells


def write(tables: Sequence[Table], folder: Path) -> None:
    for table in tables:
        with (folder / f"{table.name}.csv").open("wb") as file:
            inert_cells(table.rows).write_csv(file, datetime_format="%Y-%m-%d %H:%M:%S")
