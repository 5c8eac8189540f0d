"""One CSV file to a table, in UTF-8 with the mark without which Excel garbles accents.

Text that a spreadsheet would run gets an apostrophe in front.
"""

from collections.abc import Sequence
from pathlib import Path

from attendb.etl.release.tables import Table
from attendb.etl.terminal.frames import inert_cells


def write(tables: Sequence[Table], folder: Path) -> None:
    for table in tables:
        with (folder / f"{table.name}.csv").open("wb") as file:
            inert_cells(table.rows).write_csv(file, include_bom=True, datetime_format="%Y-%m-%d %H:%M:%S")
