"""How the lines that sum up a unit ask the warehouse."""

from collections.abc import Callable
from typing import Any

from attendb.etl.terminal.printing import text_table

Ask = Callable[[str], list[tuple[Any, ...]]]
"""Runs a query whose one parameter is the name of the unit at hand."""


def table(ask: Ask, header: list[str], query: str) -> list[str]:
    rows = [[round(cell, 3) if isinstance(cell, float) else cell for cell in row] for row in ask(query)]
    return text_table(header, rows).splitlines() if rows else []
