"""The private record of what has been disclosed: each unit's cohorts, and its latest figures.

It is a SQLite file beside the warehouse, so that it outlives a rebuilt warehouse and a report can write to it.
It commits before anything is published. A crash can leave it knowing more than the public, never less.
"""

import io
import os
import secrets
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import dataclass

import polars as pl

from attendb.analytics.disclosure.cohorts import Cohorts
from attendb.errors import AttendbError, WarehouseBusyError
from attendb.schema.warehouse import Warehouse

Key = tuple[str, str]  # kind, name
FILE = "ledger.sqlite"

_SCHEMA = (
    "identity (id TEXT, key BLOB)",
    "units (kind TEXT, name TEXT, stamp TEXT, floor INTEGER, PRIMARY KEY (kind, name))",
    "figures (kind TEXT, name TEXT, view TEXT, parquet BLOB, PRIMARY KEY (kind, name, view))",
    "cohorts (kind TEXT, name TEXT, count INTEGER, parquet BLOB, PRIMARY KEY (kind, name))",
)
_UNIT = "WHERE kind = ? AND name = ?"


@dataclass(frozen=True)
class Figures:
    """All that was disclosed of one unit at one time."""

    stamp: str
    floor: int
    tables: Mapping[str, pl.DataFrame]


def _parquet(rows: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    rows.write_parquet(buffer)
    return buffer.getvalue()


@dataclass(frozen=True)
class Ledger:
    con: sqlite3.Connection
    id: str
    """Public, and unrelated to the key: a release names the ledger that cleared it."""
    key: bytes

    def figures(self, unit: Key) -> Figures | None:
        found = self.con.execute(f"SELECT stamp, floor FROM units {_UNIT}", unit).fetchone()
        stored = self.con.execute(f"SELECT view, parquet FROM figures {_UNIT}", unit)
        tables = {view: pl.read_parquet(parquet) for view, parquet in stored}
        return Figures(found[0], found[1], tables) if found else None

    def record_figures(self, unit: Key, figures: Figures) -> None:
        self.con.execute("REPLACE INTO units VALUES (?, ?, ?, ?)", [*unit, figures.stamp, figures.floor])
        self.con.execute(f"DELETE FROM figures {_UNIT}", unit)
        for view, rows in figures.tables.items():
            self.con.execute("INSERT INTO figures VALUES (?, ?, ?, ?)", [*unit, view, _parquet(rows)])

    def cohorts(self, unit: Key) -> Cohorts:
        found = self.con.execute(f"SELECT parquet, count FROM cohorts {_UNIT}", unit).fetchone()
        return Cohorts(pl.read_parquet(found[0]), found[1]) if found else Cohorts()

    def record_cohorts(self, unit: Key, cohorts: Cohorts) -> None:
        self.con.execute(
            "REPLACE INTO cohorts VALUES (?, ?, ?, ?)", [*unit, cohorts.count, _parquet(cohorts.spells)]
        )


@contextmanager
def open_ledger(warehouse: Warehouse) -> Iterator[Ledger]:
    """One transaction, in which no other release or report can pass judgement."""
    path = warehouse.folder / FILE
    try:
        warehouse.folder.mkdir(mode=0o700, exist_ok=True)
        if not path.exists():  # closing a second descriptor would drop a lock that this process holds
            os.close(os.open(path, os.O_CREAT, 0o600))  # SQLite gives its journal the same mode
        with closing(sqlite3.connect(path, timeout=warehouse.wait, isolation_level=None)) as con:
            con.execute("BEGIN IMMEDIATE")
            for table in _SCHEMA:
                con.execute(f"CREATE TABLE IF NOT EXISTS {table}")
            identity = con.execute("SELECT id, key FROM identity").fetchone()
            if identity is None:
                identity = secrets.token_hex(8), secrets.token_bytes(32)
                con.execute("INSERT INTO identity VALUES (?, ?)", identity)
            yield Ledger(con, *identity)
            con.execute("COMMIT")
    except (sqlite3.Error, OSError) as error:
        if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
            raise WarehouseBusyError(
                f"{path} is held by another release or report; waited {warehouse.wait:g} s. Try again."
            ) from None
        raise AttendbError(
            f"The ledger {path} cannot be used: {error}. Nothing is disclosed without it. "
            "Free some space, check its owner, or restore it from a backup."
        ) from error
