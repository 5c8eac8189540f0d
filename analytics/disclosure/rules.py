"""What the allow-list can ask for a view, and how each request is carried out."""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import polars as pl

DIGITS = 4


@dataclass(frozen=True)
class Rule:
    """The columns of a view that may leave, as names with spaces between. Any other column stays behind."""

    keep: str = ""
    """Names from the study, fixed wording, statistics, and counts of things other than people."""
    tokens: str = ""
    """Text from the data. The row goes unless each is a token that passed the pathway filter."""
    people: str = ""
    """Counts that are rounded down to a multiple of the floor."""
    support: str = ""
    """Likewise, and the row goes if one is NULL or under the floor."""
    adjust: Callable[[pl.DataFrame, int], pl.DataFrame] | None = None
    """What else the view needs, given its rows with the counts rounded, and the floor."""
    note: str = ""
    """What a reader of the released table must be told of it."""
    withheld: Mapping[str, str] = field(default_factory=dict)
    """Why each of the other columns stays behind."""

    @property
    def counts(self) -> list[str]:
        return [*self.people.split(), *self.support.split()]

    @property
    def columns(self) -> set[str]:
        return {*self.keep.split(), *self.tokens.split(), *self.counts}


def apply_rule(rule: Rule, rows: pl.DataFrame, floor: int, cleared: pl.Series) -> pl.DataFrame:
    """What may leave of `rows`, given the `cleared` tokens."""
    rows = rows.select(name for name in rows.columns if name in rule.columns)
    rows = rows.filter(
        True,
        *(pl.col(name).is_null() | pl.col(name).is_in(cleared.implode()) for name in rule.tokens.split()),
        *(pl.col(name) >= floor for name in rule.support.split()),
    )
    rows = rows.with_columns(pl.col(name).cast(pl.Int64) // floor * floor for name in rule.counts)
    return plain(rule.adjust(rows, floor) if rule.adjust else rows)


def plain(rows: pl.DataFrame) -> pl.DataFrame:
    """Rounded, in types that every format has, and sorted, so that the stored order tells nothing."""
    return pl.DataFrame([_plain(column) for column in rows]).sort(rows.columns)


def _plain(column: pl.Series) -> pl.Series:
    if column.dtype.is_integer():
        return column.cast(pl.Int64)
    if column.dtype.is_numeric():
        # Through decimal text, since scaling by a power of ten leaves tails such as 1.2339999999999999e-25.
        rounded = [float(f"{x:.{DIGITS}g}") if x is not None and math.isfinite(x) else None for x in column]
        return pl.Series(column.name, rounded, pl.Float64)
    return column.dt.truncate("1s") if column.dtype == pl.Datetime else column
