"""What the allow-list can ask for a view, and how each request is carried out."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import polars as pl

DIGITS = 4
FEW_EDGES = 10
FEWEST_SCORED = 10
COARSE = "Scores and shares have one decimal from 10 pathways, two from 100, and so on."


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
    scores: str = ""
    """Ratios of counts. They are rounded by `coarse`, for the row's `n_pathways`."""
    medians: str = ""
    """Medians over the occurrences of the row's tokens. NULL where one pathway supplies half of those."""
    undirected: bool = False
    """Whether those medians stand for both directions of a pair."""
    sums: str = ""
    """Figures that add up such medians. NULL where they are few, and one of them may be NULL."""
    borrowed: str = ""
    """Another unit's figures. They are NULL here, and are filled in from what that unit disclosed."""
    adjust: Callable[[pl.DataFrame, int], pl.DataFrame] | None = None
    """What else the view needs, given its rows with the counts rounded, and the floor."""
    note: str = ""
    """What a reader of the released table must be told of it."""

    @property
    def counts(self) -> list[str]:
        return [*self.people.split(), *self.support.split()]

    @property
    def columns(self) -> set[str]:
        return {
            *" ".join([self.keep, self.tokens, self.scores, self.medians, self.sums, self.borrowed]).split(),
            *self.counts,
        }


def apply_rule(rule: Rule, rows: pl.DataFrame, floor: int, cleared: pl.Series) -> pl.DataFrame:
    """What may leave of `rows`, given the `cleared` tokens."""
    rows = rows.select(name for name in rows.columns if name in rule.columns)
    rows = rows.with_columns(pl.lit(None, pl.Float64).alias(name) for name in rule.borrowed.split())
    rows = rows.filter(
        True,
        *(pl.col(name).is_null() | pl.col(name).is_in(cleared.implode()) for name in rule.tokens.split()),
        *(pl.col(name) >= floor for name in rule.support.split()),
    )
    rows = rows.with_columns(pl.col(name).cast(pl.Int64) // floor * floor for name in rule.counts)
    rows = rows.with_columns(
        coarse(pl.col(name), pl.col("n_pathways")).alias(name) for name in rule.scores.split()
    )
    return plain(rule.adjust(rows, floor) if rule.adjust else rows)


def coarse(score: pl.Expr, size: pl.Expr, towards: int = 0) -> pl.Expr:
    """One decimal from 10 pathways, two from 100, and so on: an accuracy of 0.4286 gives away 3 of 7.

    The steps are then no finer than one pathway's share, so every value fits every size with as many digits.
    With a `towards` of -1 or 1 it rounds down or up. Unless it is rounded up, only a perfect score comes out as 1.
    """
    steps = 10.0 ** (size.cast(pl.Int64).cast(pl.String).str.len_chars().cast(pl.Int64) - 1)
    taken = (score * steps + towards * 0.499999).round()
    if towards <= 0:
        taken = pl.when(score < 1 - 1e-9).then(pl.min_horizontal(taken, steps - 1)).otherwise(taken)
    return pl.when(size >= FEWEST_SCORED).then(taken / steps + 0.0)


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
