"""One Parquet file to a table."""

from collections.abc import Sequence
from pathlib import Path

from attendb.etl.release.tables import Table


def write(tables: Sequence[Table], folder: Path) -> None:
    for table in tables:
        with (folder / f"{table.name}.parquet").open("wb") as file:
            table.rows.write_parquet(file, compression="snappy")  # the one codec that every reader has
