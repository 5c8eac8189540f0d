"""The one reader behind every table that people save or type. It never guesses a type: cells are text."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, Literal

import polars as pl

from attendb.etl.tables.bad_rows import Fetched, Table
from attendb.etl.tables.delimited import scan_delimited
from attendb.etl.tables.files import check_whole, reading
from attendb.etl.tables.headers import Wanted
from attendb.etl.tables.typed_tables import scan_parquet, scan_sas, scan_workbook

_SCANNERS = {"parquet": scan_parquet, "workbook": scan_workbook, "sas": scan_sas, "text": scan_delimited}
_PACKED_SHEETS = (".xlsx", ".xlsm", ".xlsb", ".ods")


def table_kind(path: Path) -> Literal["parquet", "workbook", "sas", "text"]:
    with reading(path), path.open("rb") as file:
        magic = file.read(4)
    suffix = path.suffix.lower()
    if suffix in (".sas7bdat", ".xpt"):
        return "sas"
    if magic == b"PAR1":
        return "parquet"
    # Many systems give tab-separated text the name .xls, so the content decides.
    is_workbook = magic == b"\xd0\xcf\x11\xe0" or (magic == b"PK\x03\x04" and suffix in _PACKED_SHEETS)
    return "workbook" if is_workbook else "text"


def scan_table(
    table: Table, required: Sequence[str], optional: Sequence[str] = (), **wishes: Any
) -> Iterator[pl.DataFrame]:
    """The table in one or more batches of bounded size.

    Columns come under the names asked for, as text without the spaces around it; an empty cell is null and an
    absent optional column is absent. A column whose name ends in `_id` passes `as_id`. `_row` is the row's
    number as its author would find it. `wishes` are further fields of `Wanted`.
    """
    path = table.path if isinstance(table, Fetched) else table
    return _SCANNERS[table_kind(path)](path, Wanted(table, required, optional, **wishes))


def read_table(path: Table, *columns: Sequence[str], **wishes: Any) -> pl.DataFrame:
    """The whole table, for the arguments of `scan_table`."""
    batches, size = [], 0
    for batch in scan_table(path, *columns, **wishes):
        batches.append(batch)
        size += int(batch.estimated_size())
        check_whole(str(path), size)
    return pl.concat(batches)
