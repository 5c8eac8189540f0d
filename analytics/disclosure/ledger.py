"""The private record of what has been disclosed: every graph's cohort, and each unit's latest figures.

It is a SQLite file beside the warehouse, so that it outlives a rebuilt warehouse and a report can write to it.
It commits before anything is published. A crash can leave it knowing more than the public, never less.
"""

import io
import json
import os
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from secrets import token_bytes, token_hex

import polars as pl

from attendb.analytics.disclosure import Key, older_ledgers
from attendb.analytics.disclosure.cohorts import Cohort, Series, distance
from attendb.analytics.disclosure.graphs import cohorts_of
from attendb.analytics.disclosure.policy import Frames
from attendb.errors import AttendbError, NewerWarehouseError, WarehouseBusyError
from attendb.schema.queries import Connection
from attendb.schema.warehouse import Warehouse

FILE = "ledger.sqlite"
FORMAT = 2

_SCHEMA = (
    "identity (id TEXT, key BLOB)",
    "units (kind TEXT, name TEXT, stamp TEXT, floor INTEGER, PRIMARY KEY (kind, name))",
    "figures (kind TEXT, name TEXT, view TEXT, parquet BLOB, PRIMARY KEY (kind, name, view))",
    "series (id INTEGER PRIMARY KEY, respect TEXT, kind TEXT, name TEXT, floors TEXT, sizes TEXT, parquet BLOB)",
    "trained (checkpoint TEXT PRIMARY KEY, parquet BLOB)",
)
_UNIT = "WHERE kind = ? AND name = ?"


@dataclass(frozen=True)
class Mark:
    """How far a ledger had come. A warehouse and a release keep one, to notice a ledger that is new or behind."""

    id: str
    """Public, and unrelated to the key."""
    cohorts: int = 0

    def follows(self, earlier: "Mark") -> bool:
        return self.id == earlier.id and self.cohorts >= earlier.cohorts


def _parquet(rows: pl.DataFrame) -> bytes:
    buffer = io.BytesIO()
    rows.write_parquet(buffer)
    return buffer.getvalue()


@dataclass(frozen=True)
class Ledger:
    con: sqlite3.Connection
    key: bytes

    def mark(self) -> Mark:
        # Scores record no cohort, yet another ledger would give them other noise. So they count as one.
        count = "SELECT coalesce(sum(json_array_length(floors)), EXISTS (SELECT * FROM units)) FROM series"
        return Mark(*self.con.execute(f"SELECT id, ({count}) FROM identity").fetchone())

    def figures(self, unit: Key, floor: int = 0) -> tuple[str | None, Frames]:
        """The stamp and the tables that were last disclosed of a unit, unless that was under a lower floor."""
        query = f"SELECT stamp, view, parquet FROM units NATURAL JOIN figures {_UNIT} AND floor >= ?"
        stored = self.con.execute(query, [*unit, floor]).fetchall()
        tables = {view: pl.read_parquet(parquet) for _, view, parquet in stored}
        return (stored[0][0], tables) if "withheld" in tables else (None, older_ledgers.graphs_of(tables))

    def record_figures(self, unit: Key, floor: int, stamp: str, tables: Frames) -> None:
        self.con.execute("REPLACE INTO units VALUES (?, ?, ?, ?)", [*unit, stamp, floor])
        self.con.execute(f"DELETE FROM figures {_UNIT}", unit)
        for view, rows in tables.items():
            self.con.execute("INSERT INTO figures VALUES (?, ?, ?, ?)", [*unit, view, _parquet(rows)])

    def admit(self, unit: Key, cohorts: Iterable[Cohort], floor: int) -> Key | None:
        """Record the cohorts as disclosed. Or record none, and return the unit that one is too close to."""
        self.con.execute("SAVEPOINT admitting")
        rival = next(filter(None, (self._admit(unit, cohort, floor) for cohort in cohorts)), None)
        if rival:
            self.con.execute("ROLLBACK TO admitting")
        return rival

    def _admit(self, unit: Key, cohort: Cohort, floor: int) -> Key | None:
        rival, same_data, home = None, False, (None, Series())
        query = "SELECT id, kind, name, floors, sizes, parquet FROM series WHERE respect = ? ORDER BY id"
        for number, kind, name, floors, sizes, parquet in self.con.execute(query, [cohort.respect]):
            series = Series(pl.read_parquet(parquet), json.loads(floors), json.loads(sizes))
            for old in older_ledgers.resolved(series, cohort).near(cohort, floor):
                if distance(cohort, old):
                    rival = unit if rival == unit else (kind, name)
                elif old.sort(old.columns).equals(cohort.rows.sort(old.columns)):
                    return None
                else:
                    same_data = True  # under other ids, which are worth knowing too
            if (kind, name) == unit and series.continues(cohort):
                home = number, series
        if rival and not same_data:
            return rival
        if cohort.size >= floor:  # of a smaller one nothing is disclosed, so there is nothing to subtract
            self._store(home[0], cohort.respect, unit, home[1].adding(cohort, floor))
        return None

    def _store(self, number: int | None, respect: str, unit: Key, series: Series) -> None:
        lists = json.dumps(series.floors), json.dumps(series.sizes)
        row = [number, respect, *unit, *lists, _parquet(series.spells)]
        self.con.execute("REPLACE INTO series VALUES (?, ?, ?, ?, ?, ?, ?)", row)

    def trained(self, checkpoint: str) -> pl.DataFrame | None:
        """Keyed hashes of the data that a model was trained from, which must outlive the patients' rows."""
        found = self.con.execute("SELECT parquet FROM trained WHERE checkpoint = ?", [checkpoint]).fetchone()
        return pl.read_parquet(found[0]) if found else None

    def record_trained(self, checkpoint: str, hashes: pl.DataFrame) -> None:
        self.con.execute("REPLACE INTO trained VALUES (?, ?)", [checkpoint, _parquet(hashes)])

    def forget_trained(self, checkpoint: str) -> None:
        self.con.execute("DELETE FROM trained WHERE checkpoint = ?", [checkpoint])

    def upgrade(self, warehouse: Connection) -> None:
        """From the first format, with the help of what the warehouse still holds."""
        floors = {(kind, name): floor for kind, name, _, floor in self.con.execute("SELECT * FROM units")}
        query = "SELECT * FROM cohorts WHERE kind = 'audit'"
        for kind, name, count, parquet in self.con.execute(query).fetchall():
            present = cohorts_of(warehouse, (kind, name), self.key)
            for respect, series in older_ledgers.series(pl.read_parquet(parquet), count, floors[kind, name]):
                for cohort in present:
                    series = older_ledgers.resolved(series, cohort) if cohort.respect == respect else series
                self._store(None, respect, (kind, name), series)
        self.con.execute("DROP TABLE cohorts")
        for unit in floors:
            if older_ledgers.is_unsound(warehouse, unit, self.figures(unit)[1]):
                self.con.execute(f"DELETE FROM figures {_UNIT}", unit)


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
            yield _prepared(con, warehouse)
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


def ledger_mark(warehouse: Warehouse, *, renew: bool = False) -> Mark:
    """With `renew`, the ledger first takes another id. It forgets nothing."""
    with open_ledger(warehouse) as ledger:
        if renew:
            ledger.con.execute("UPDATE identity SET id = ?", [token_hex(8)])
        return ledger.mark()


def _prepared(con: sqlite3.Connection, warehouse: Warehouse) -> Ledger:
    [(stored,)] = con.execute("PRAGMA user_version")
    if stored > FORMAT:
        raise NewerWarehouseError(f"{warehouse.folder / FILE} is from a newer attendb. Upgrade attendb.")
    for table in _SCHEMA:
        con.execute(f"CREATE TABLE IF NOT EXISTS {table}")
    if not con.execute("SELECT * FROM identity").fetchall():
        con.execute("INSERT INTO identity VALUES (?, ?)", [token_hex(8), token_bytes(32)])
    ledger = Ledger(con, *con.execute("SELECT key FROM identity").fetchone())
    if stored < FORMAT:
        if con.execute("SELECT * FROM sqlite_master WHERE name = 'cohorts'").fetchall():
            if not warehouse.is_current():
                raise AttendbError(f"{warehouse.path} is from an older attendb. Run `attendb migrate` on it.")
            with warehouse.read() as reading:
                ledger.upgrade(reading)
        con.execute(f"PRAGMA user_version = {FORMAT}")
    return ledger
