"""The views, exact or disclosed, and the rows of them that concern one model or analysis."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

Row = dict[str, Any]


@dataclass(frozen=True)
class Tables:
    frames: Mapping[str, pl.DataFrame]
    floor: int = 1
    """The fewest people behind a figure. 1 if the figures are exact."""

    @property
    def about(self) -> str:
        """The word before a figure that has noise and no interval to show it."""
        return "about " if self.floor > 1 else ""

    def frame(self, table: str, /, **where: object) -> pl.DataFrame:
        return self.frames[table].filter(True, *(pl.col(name).eq_missing(x) for name, x in where.items()))

    def rows(self, table: str, /, *order: str, **where: object) -> list[Row]:
        """The rows with the given values. A column in `order` sorts downwards if it starts with a minus."""
        frame = self.frame(table, **where)
        if order:
            columns, downwards = [name.lstrip("-") for name in order], [name[0] == "-" for name in order]
            frame = frame.sort(columns, descending=downwards, nulls_last=True, maintain_order=True)
        return frame.to_dicts()

    def first(self, table: str, /, *order: str, **where: object) -> Row | None:
        return next(iter(self.rows(table, *order, **where)), None)

    def distinct(self, table: str, column: str, /, **where: object) -> list[Any]:
        return self.frame(table, **where)[column].drop_nulls().unique().sort().to_list()

    def withheld(self, table: str, name: str | None, figure: str | None = None, **where: object) -> int:
        """How many of a unit's rows were left out of a disclosed table, or lack that figure."""
        if "withheld" not in self.frames:
            return 0
        return int(self.frame("withheld", table_name=table, name=name, figure=figure, **where)["n"].sum())

    @cached_property
    def labels(self) -> dict[str, str]:
        """Each code's name in words, where it has one."""
        return dict(self.frames["tokens"].select("token", "label").drop_nulls().iter_rows())
