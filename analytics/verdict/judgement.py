"""One expert's verdicts: every scoring of G′ against the same draws of the two nulls."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from attendb.analytics.evaluation import STORAGE_ROUNDING, numbered, tokens_of
from attendb.analytics.experts import Expert
from attendb.analytics.verdict.nulls import Flags, Floats, Integers, e_of, rewirings, shuffles, strata
from attendb.analytics.verdict.ranking import ranking_scores
from attendb.analytics.verdict.scorings import BASELINE
from attendb.analytics.verdict.significance import ALPHA, MIN_EDGES, lift_cuts, p_value, shares, statistic

TOO_LITTLE_DATA = "too little data"
BAND = (0.025, 0.975)

Row = dict[str, Any]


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
    def kept(self) -> Flags:
        """(thresholds, edges)"""
        return np.asarray(self.edges["weight"].to_numpy() > self.thresholds[:, None] * STORAGE_ROUNDING)

    def confirmed(self, expert: Expert) -> Flags:
        return (expert.weights(self.edges).fill_null(0) > 0).to_numpy()

    def obstacle(self, expert: Expert) -> str | None:
        """Why this expert cannot be tested against, if so."""
        if len(self.edges) < MIN_EDGES:
            return f"G′ has fewer than {MIN_EDGES} edges."
        if not len(numbered(expert.links, self.tokens)):
            return "The expert links no two tokens of G′."
        return None


def null_scores(subgraph: Subgraph, expert: Expert, cuts: Floats, seed: int) -> list[Floats]:
    """For the rewirings and then the shuffles, E as (1 + draws, cuts), with the observed E first."""
    rng = np.random.default_rng(seed)
    confirmed, links = (
        subgraph.confirmed(expert),
        numbered(expert.links.sort("source", "target"), subgraph.tokens),
    )
    anchor = np.array([token in expert.anchors for token in subgraph.tokens])
    # A list that has only such links may well come from that protocol, and the test is valid if it does not.
    anchored = expert.anchored or bool((anchor[links[:, 0]] != anchor[links[:, 1]]).all())
    nulls = (
        rewirings(subgraph.ends, links, anchor if anchored else None, rng),
        shuffles(confirmed, strata(subgraph.ends, subgraph.edges["n_pathways"].to_numpy()), rng),
    )
    return [e_of(chain([confirmed], draws), cuts) for draws in nulls]


def _futility(confirmed: Flags, statistics: list[Floats]) -> str | None:
    if not confirmed.any():
        return "The expert confirms no edge of G′."
    if confirmed.all():
        return "The expert confirms every edge of G′, so no attention could do better than another."
    if not statistics[1].any():
        return "No shuffle changes the score: lift or the expert's answer is the same among equally common edges."
    if not statistics[0].any():
        return "No rewiring changes the score: the number of each token's links already decides it."
    return None


def _tested(scoring: Scoring, confirmed: Flags, statistics: list[Floats], best: list[Floats]) -> Row:
    """`statistics` are this scoring's under each null, and `best` those of the best lens in each draw."""
    p_rewired, p_shuffled = (p_value(values[0], values[1:]) for values in statistics)
    [auroc], [precision] = ranking_scores(scoring.weight, confirmed[None])
    corrected = max(p_value(own[0], top[1:]) for own, top in zip(statistics, best, strict=True))
    return {
        "verdict": "above chance" if max(p_rewired, p_shuffled) < ALPHA else "not above chance",
        "reason": _futility(confirmed, statistics),
        "z": min(values[0] for values in statistics),
        "p_value": max(p_rewired, p_shuffled),
        "p_rewired": p_rewired,
        "p_shuffled": p_shuffled,
        "p_corrected": None if scoring.role == BASELINE else corrected,
        "auroc": auroc,
        "average_precision": precision,
    }


def judge(subgraph: Subgraph, expert: Expert, seed: int) -> tuple[dict[str, Row], dict[str, Floats]]:
    """A row of figures for each scoring by name, and E with its chance band at each threshold."""
    confirmed, obstacle = subgraph.confirmed(expert), subgraph.obstacle(expert)
    nothing = "Its lift is zero on every edge of G′, as for attention × gradient in a layer that the output ignores."
    rows: dict[str, Row] = {
        scoring.name: {"verdict": TOO_LITTLE_DATA, "reason": obstacle or nothing}
        for scoring in subgraph.scorings
    }
    if obstacle:
        return rows, {}
    testable = [scoring for scoring in subgraph.scorings if scoring.lift.any()]
    cuts = [
        *(lift_cuts(scoring.lift) for scoring in testable),
        shares(subgraph.scorings[0].weight, [*subgraph.kept]),
    ]
    borders = np.cumsum([block.shape[1] for block in cuts[:-1]])
    nulls = [np.split(e, borders, axis=1) for e in null_scores(subgraph, expert, np.hstack(cuts), seed)]
    statistics = [np.array([statistic(e) for e in null[:-1]]) for null in nulls]  # (scorings, 1 + draws)
    # Westfall and Young's correction. Unlike Bonferroni's, it can reach 0.05 with 999 draws and 100 lenses.
    tried = np.array([scoring.role != BASELINE for scoring in testable])
    best = [values[tried].max(axis=0, initial=-np.inf) for values in statistics]
    for place, scoring in enumerate(testable):
        rows[scoring.name] = _tested(scoring, confirmed, [values[place] for values in statistics], best)
    low, high = np.quantile([null[-1][1:] for null in nulls], BAND, axis=1)
    curve = {
        "e": nulls[0][-1][0],
        "chance_mean": nulls[0][-1][1:].mean(axis=0),
        "chance_low": low.min(axis=0),
        "chance_high": high.max(axis=0),
    }
    return rows, curve
