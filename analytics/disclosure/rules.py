"""What the allow-list can ask for a view, and how each request is carried out."""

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
    decimals = [name for name, kind in rows.schema.items() if kind.is_float() or kind.is_decimal()]
    rows = rows.with_columns(
        pl.selectors.integer().cast(pl.Int64),
        pl.selectors.datetime().dt.truncate("1s"),
        *(_significant(rows[name].cast(pl.Float64)) for name in decimals),
    )
    return rows.sort(rows.columns)


def _significant(values: pl.Series) -> pl.Series:
    # Through decimal text, since scaling by a power of ten leaves tails such as 1.2339999999999999e-25.
    rounded = [None if value is None else float(f"{value:.{DIGITS}g}") for value in values]
    series = pl.Series(values.name, rounded, pl.Float64)
    return series.set(~series.is_finite().fill_null(False), None)
