"""What an expert said of each pair, and what a panel of experts agrees on."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

Asked = Literal["listed", "important-to-other", "all"]

PAIR = ["source", "target"]
CONFIRMED, UNRELATED, NEVER_ASKED, NOT_LISTED = "confirmed", "unrelated", "never asked", "not listed"

_RULES = {
    "union": pl.col("n_confirming") > 0,
    "majority": 2 * pl.col("n_confirming") > pl.col("n_asked"),
    "unanimous": pl.col("n_confirming") == pl.col("n_asked"),
}


def undirected(pairs: pl.DataFrame) -> pl.DataFrame:
    """The same rows, each with its lesser token as source."""
    return pairs.with_columns(source=pl.min_horizontal(PAIR), target=pl.max_horizontal(PAIR))


def crosses(anchors: Collection[str]) -> pl.Expr:
    """Whether a pair joins one of `anchors` to a token that is not one."""
    listed = pl.Series(list(anchors), dtype=pl.String).implode()
    return pl.col("source").is_in(listed) != pl.col("target").is_in(listed)


@dataclass(frozen=True)
class Expert:
    name: str
    pairs: pl.DataFrame
    """source, target and weight, once each with the lesser token as source. A weight of 0 means unrelated, and
    null unsure."""
    anchors: frozenset[str] = frozenset()
    """The important tokens, as the expert saw them."""
    asked: Asked | None = None
    """The pairs that were put to the expert. None if nobody has said."""
    anchored: bool = False
    """Whether the expert could only link an anchor to another token."""
    consensus: bool = False
    directed: bool = False
    """Whether each of `pairs` holds from its source to its target only."""

    @property
    def links(self) -> pl.DataFrame:
        return self.pairs.filter(pl.col("weight") > 0)

    def weights(self, edges: pl.DataFrame) -> pl.Series:
        """The weight of each edge's link, 0 without one, or null if the pair is open: unsure, or never asked about."""
        apart = pl.col("source") != pl.col("target")
        unrelated_unless_listed = {
            None: pl.lit(True),  # as in the paper
            "listed": pl.lit(False),
            "all": apart,
            "important-to-other": crosses(self.anchors),
        }[self.asked]
        listed = self.pairs.select(*PAIR, "weight", listed=True)
        ends = edges.select(PAIR) if self.directed else undirected(edges.select(PAIR))
        found = ends.join(listed, PAIR, "left", maintain_order="left")
        return found.select(
            pl.when("listed").then("weight").when(unrelated_unless_listed).then(0.0)
        ).to_series()

    def answers(self, edges: pl.DataFrame) -> pl.Series:
        weight = pl.first()
        rejected = pl.when(weight == 0).then(pl.lit(UNRELATED if self.asked else NOT_LISTED))
        answer = pl.when(weight > 0).then(pl.lit(CONFIRMED)).otherwise(rejected).fill_null(NEVER_ASKED)
        return self.weights(edges).to_frame().select(answer=answer)["answer"]


def consensus(panel: Sequence[Expert], edges: pl.DataFrame) -> list[Expert]:
    """One expert for each rule, with the votes on `edges`. An open pair gives no vote."""
    if len(panel) < 2:
        return []
    pairs = undirected(edges.select(PAIR)).unique().sort(PAIR)
    weights = [pl.lit(expert.weights(pairs)) for expert in panel]
    votes = pairs.with_columns(
        n_confirming=pl.sum_horizontal(weight > 0 for weight in weights),
        n_asked=pl.sum_horizontal(weight.is_not_null() for weight in weights),
    ).filter(pl.col("n_asked") > 0)
    anchors = frozenset().union(*(expert.anchors for expert in panel))
    anchored = all(expert.anchored for expert in panel)
    return [
        Expert(rule, votes.with_columns(weight=agreed.cast(pl.Float64)), anchors, "listed", anchored, True)
        for rule, agreed in _RULES.items()
    ]
