"""Small studies to release, and readers that look into every file of a release."""

import sqlite3
import zipfile
from contextlib import closing
from datetime import datetime

import duckdb
import polars as pl

from attendb.etl.release.tables import Table
from support.studies import IMPORTED, imported_files, write_study

AUDIT = IMPORTED + "thresholds = [0.0]\n"
RELEASE = '\n[release]\nformats = ["parquet"]\n'

FORMULAS = ["=1+1", "+1", "-1+1", "@SUM(A1)"]
ODD_TEXTS = [
    *FORMULAS, "{=1+1}", "'; DROP TABLE odd; --", "<r><f>1+1</f></r>", "https://example.org", "007", "1E10",
    'a,"b"\nc', "\\N", "é′字", " padded ",
]  # fmt: skip
ODD_ROWS = pl.DataFrame(
    {"token": ODD_TEXTS, "n": -1, "e": -0.5, "yes": True, "at": datetime(2026, 1, 2, 3, 4, 5), "none": None},
    schema_overrides={"n": pl.Int64, "none": pl.Float64},
)
ODD_TABLE = Table("odd", "It's odd; $1.", dict.fromkeys(ODD_ROWS.columns, "An expert's column."), ODD_ROWS)


def write_patients(folder, patients, toml=AUDIT, extra=None, **files):
    """An imported audit in which every numbered patient has A, B and C, and whatever `extra` gives them."""
    sequences = [(f"s{n}", f"PATIENT{n}", ["A", "B", "C", *(extra or {}).get(n, ())]) for n in patients]
    attention = imported_files(
        sequences, lambda a, b: ord(a[0]) / 777 + ord(b[0]) / 999, lambda t: ord(t[0]) / 7
    )
    return write_study(folder, toml, **attention, **files)


def contents(path):
    """A file's bytes, and all the text that its format compresses or encodes."""
    parts = [path.name.encode(), path.read_bytes()]
    if path.suffix == ".parquet":
        parts.append(pl.read_parquet(path).write_csv().encode())
    elif path.suffix == ".xlsx":
        with zipfile.ZipFile(path) as book:
            parts += [book.read(name) for name in book.namelist()]
    elif path.suffix == ".sqlite":
        with closing(sqlite3.connect(path)) as con:
            parts += [line.encode() for line in con.iterdump()]
    elif path.suffix == ".duckdb":
        with duckdb.connect(path, read_only=True) as con:
            names = [name for (name,) in con.execute("SHOW TABLES").fetchall()]
            parts += [repr(con.table(name).fetchall()).encode() for name in names]
    return b"\n".join(parts)


def released(study, name):
    """A table of the current release, which must have Parquet among its formats."""
    return pl.read_parquet(study.with_name("release") / "current" / f"{name}.parquet")


def held_back(study):
    return dict(released(study, "held_back").select("name", "shown").rows())


def last_run(study):
    return pl.read_csv(study.with_name("release") / "last_run.csv", try_parse_dates=True).row(0, named=True)


def files_holding(folder, text, but=()):
    """The names of the files under `folder` that hold `text` in any form."""
    files = [path for path in folder.rglob("*") if path.is_file() and path.name not in but]
    return [path.name for path in files if text.encode() in contents(path)]
