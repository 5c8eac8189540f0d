"""Rows and status on standard output."""

import json
import sys
from collections.abc import Callable, Sequence
from typing import Any

import polars as pl

from attendb.etl.terminal.console import printable

SHOWN_ROWS = 200


def _cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.6g}" if isinstance(value, float) else printable(str(value)).replace("\n", "\\n")


def text_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> str:
    """Aligned columns, numbers to the right. No cell is ever cut."""
    cells = [[_cell(value) for value in row] for row in [header, *rows]]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    numeric = [any(type(row[i]) in (int, float) for row in rows) for i in range(len(header))]
    cells.insert(1, ["-" * width for width in widths])
    return "\n".join(
        "  ".join(
            cell.rjust(width) if right else cell.ljust(width)
            for cell, width, right in zip(row, widths, numeric, strict=True)
        ).rstrip()
        for row in cells
    )


def _json(value: object) -> str:
    return json.dumps(value, default=str, ensure_ascii=False)


def print_rows(rows: pl.DataFrame, shape: str) -> None:
    if shape == "table":
        print(text_table(rows.columns, rows.head(SHOWN_ROWS).rows()))
        if len(rows) > SHOWN_ROWS:
            print(f"The first {SHOWN_ROWS} of {len(rows):,} rows. --format csv or json prints them all.")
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


def print_status(status: dict[str, Any], as_json: bool) -> None:
    if as_json:
        print(json.dumps(status, indent=2))
        return
    if not status["runs"]:
        print(f"{status['warehouse']} has no run yet.")
        return
    held = f"held by {status['held_by']}" if status["held_by"] else "no run in progress"
    print(f"{status['warehouse']}: {status['bytes'] / 1e6:.1f} MB, {held}\n")
    columns = ("run_id", "started_at", "outcome", "seconds")
    print(text_table(columns, [[run[name] for name in columns] for run in status["runs"][:5]]))
    latest = status["runs"][0]
    steps = ("kind", "name", "stage", "outcome", "seconds", "n_rows")
    print(
        f"\nRun {latest['run_id']}:\n{text_table(steps, [[step[name] for name in steps] for step in latest['steps']])}"
    )
    for step in latest["steps"]:
        if step["error"]:
            print(printable(f"\n{step['kind']} {step['name']} {step['outcome']}: {step['error']}"))
