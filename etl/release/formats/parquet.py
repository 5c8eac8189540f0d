"""One Parquet file to a table."""

import io
from collections.abc import Sequence
from pathlib import Path

from attendb.etl.release.tables import Table


def write(tables: Sequence[Table], folder: Path) -> None:
    for table in tables:
        buffer = io.BytesIO()  # polars would report a full disk as a malformed file
        table.rows.write_parquet(buffer, compression="snappy")  # the one codec that every reader has
        (folder / f"{table.name}.parquet").write_bytes(buffer.getbuffer())
