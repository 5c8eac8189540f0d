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
    """source, target and weight, once each with the lesser token as source. A weight of 0 means unrelated."""
    anchors: frozenset[str] = frozenset()
    """The important tokens, as the expert saw them."""
    asked: Asked | None = None
    """The pairs that were put to the expert. None if nobody has said."""
    anchored: bool = False
    """Whether the expert could only link an anchor to another token."""
    consensus: bool = False

    @property
    def links(self) -> pl.DataFrame:
        return self.pairs.filter(pl.col("weight") > 0)

    def weights(self, edges: pl.DataFrame) -> pl.Series:
        """The weight given to each edge's pair, or null."""
        return undirected(edges.select(PAIR)).join(self.pairs, PAIR, "left", maintain_order="left")["weight"]

    def answers(self, edges: pl.DataFrame) -> pl.Series:
        unlisted = {
            None: pl.lit(NOT_LISTED),
            "listed": pl.lit(NEVER_ASKED),
            "all": pl.lit(UNRELATED),
            "important-to-other": pl.when(crosses(self.anchors))
            .then(pl.lit(UNRELATED))
            .otherwise(pl.lit(NEVER_ASKED)),
        }[self.asked]
        weight = pl.lit(self.weights(edges))
        answer = (
            pl.when(weight > 0)
            .then(pl.lit(CONFIRMED))
            .when(weight == 0)
            .then(pl.lit(UNRELATED))
            .when(pl.col("source") == pl.col("target"))
            .then(pl.lit(NEVER_ASKED))
            .otherwise(unlisted)
        )
        return edges.with_columns(answer=answer)["answer"]


def consensus(panel: Sequence[Expert]) -> list[Expert]:
    """One graph for each rule, with the votes beside each link. Who was never asked about a pair has no vote on it."""
    if len(panel) < 2:
        return []
    pairs = pl.concat([expert.links.select(PAIR) for expert in panel]).unique().sort(PAIR)
    answers = [pl.lit(expert.answers(pairs)) for expert in panel]
    votes = pairs.with_columns(
        weight=1.0,
        n_confirming=pl.sum_horizontal(answer == CONFIRMED for answer in answers),
        n_asked=pl.sum_horizontal(answer != NEVER_ASKED for answer in answers),
    )
    anchors = frozenset().union(*(expert.anchors for expert in panel))
    anchored = all(expert.anchored for expert in panel)
    return [
        Expert(rule, votes.filter(agreed), anchors, anchored=anchored, consensus=True)
        for rule, agreed in _RULES.items()
    ]
