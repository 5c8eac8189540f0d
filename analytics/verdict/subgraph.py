"""G′ as the tests take it: its edges in one order, with every scoring's weights and lifts as arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from attendb.analytics.evaluation import numbered, tokens_of
from attendb.analytics.experts import Expert
from attendb.analytics.verdict.cuts import Cuts
from attendb.analytics.verdict.nulls import Flags, Floats, Integers
from attendb.analytics.verdict.scorings import ATTENTION
from attendb.analytics.verdict.significance import MIN_EDGES


@dataclass(frozen=True)
class Scoring:
    role: str
    name: str
    weight: Floats
    lift: Floats


@dataclass(frozen=True)
class Subgraph:
    edges: pl.DataFrame
    """source, target, weight and n_pathways."""
    scorings: list[Scoring]
    """The audit's own comes first."""
    thresholds: Floats
    """In rising order."""

    @cached_property
    def tokens(self) -> pl.Series:
        return tokens_of(self.edges)

    @cached_property
    def ends(self) -> Integers:
        return numbered(self.edges, self.tokens)

    @cached_property
    def curve(self) -> Cuts:
        return Cuts.above(self.scorings[0].weight, self.thresholds)

    def confirmed(self, expert: Expert) -> Flags:
        return (expert.weights(self.edges).fill_null(0) > 0).to_numpy()

    def obstacle(self, expert: Expert) -> str | None:
        """Why this expert cannot be tested against, if so."""
        if len(self.edges) < MIN_EDGES:
            return f"The graph has fewer than {MIN_EDGES} links."
        if not len(numbered(expert.links, self.tokens)):
            return "The reference links nothing that is in the graph."
        return None


def as_subgraph(edges: pl.DataFrame, scorings: pl.DataFrame, thresholds: Sequence[float]) -> Subgraph:
    """From the edges in order of source and target, and the rows of `weigh_edges`."""
    groups = scorings.sort("role", "scoring", "source", "target").partition_by(
        "role", "scoring", as_dict=True
    )
    found = [
        Scoring(role, name, rows["weight"].to_numpy(), rows["lift"].to_numpy())
        for (role, name), rows in groups.items()
    ]
    empty = Scoring(ATTENTION, ATTENTION, np.empty(0), np.empty(0))
    return Subgraph(edges, found or [empty], np.unique(np.array(thresholds, np.float64)))
