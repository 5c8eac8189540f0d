"""A frame on standard output, as a table, CSV or JSON."""

import json
import sys
from collections.abc import Callable

import polars as pl

from attendb.etl.terminal.console import printable
from attendb.etl.terminal.printing import COUNTED_ROWS, print_table


def _json(value: object) -> str:
    return json.dumps(value, default=str, ensure_ascii=False)


def print_rows(rows: pl.DataFrame, shape: str) -> None:
    if shape == "table":
        print_table(rows.columns, rows.head(COUNTED_ROWS + 1).rows())
        return
    odd = [name for name, kind in rows.schema.items() if kind in (pl.Duration, pl.Binary)]
    rows = _as_text(rows, odd, str)
    if shape == "json":
        whole = [
            name for name, kind in rows.schema.items() if isinstance(kind, pl.Decimal) and not kind.scale
        ]
        # SUM and the like return decimals, which JSON readers expect as numbers.
        print(
            rows.with_columns(pl.col(whole).cast(pl.Int128))
            .cast({pl.selectors.decimal(): pl.Float64})
            .write_json()
        )
        return
    nested = [name for name, kind in rows.schema.items() if kind.is_nested()]
    text = inert_cells(_as_text(rows, nested, _json)).write_csv()
    if sys.stdout.isatty():
        text = printable(text)
    elif not text.isascii() and sys.stdout.seekable() and not sys.stdout.tell():
        text = "\ufeff" + text  # Excel reads a file as UTF-8 only after this mark; a pipe has no use for it
    sys.stdout.write(text)


def _as_text(rows: pl.DataFrame, columns: list[str], spell: Callable[[object], str]) -> pl.DataFrame:
    return rows.with_columns(
        pl.Series(name, [None if cell is None else spell(cell) for cell in rows[name].to_list()], pl.String)
        for name in columns
    )


def inert_cells(rows: pl.DataFrame) -> pl.DataFrame:
    """For CSV: an apostrophe before text that a spreadsheet would run as a formula.

    That includes text after a semicolon or a tab, where many locales would start a new cell.
    """
    formula, inert = r"(^\s*|[;\t])([=+\-@])", "${1}'${2}"
    names: list[str] = []
    for name in pl.Series(rows.columns).str.replace_all(formula, inert):
        while name in names:
            name += "_"
        names.append(name)
    guarded = rows.with_columns(pl.col(pl.Categorical, pl.Enum).cast(pl.String))
    guarded = guarded.with_columns(pl.col(pl.String).str.replace_all(formula, inert))
    return guarded.rename(dict(zip(rows.columns, names, strict=True)))
