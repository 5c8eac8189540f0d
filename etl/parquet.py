"""Folders of Parquet files as relations."""

import glob
from pathlib import Path

from attendb.schema.queries import Connection, identifier, literal


def define_parquet(con: Connection, view: str, folder: Path) -> None:
    """Give this connection a view of the Parquet files in `folder`, whatever characters its path holds."""
    files = literal(f"{glob.escape(str(folder))}/*.parquet")
    con.execute(
        f"CREATE OR REPLACE TEMP VIEW {identifier(view)} AS FROM read_parquet({files}, hive_partitioning = false)"
    )
