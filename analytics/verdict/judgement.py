"""One expert's verdicts: every scoring of G′ against the same draws of the two nulls."""

from itertools import chain
from typing import Any

import numpy as np

from attendb.analytics.evaluation import numbered
from attendb.analytics.experts import Expert
from attendb.analytics.verdict.cuts import Cuts
from attendb.analytics.verdict.nulls import (
    Flags,
    Floats,
    Integers,
    rewirings,
    rewirings_within,
    shuffles,
    strata,
)
from attendb.analytics.verdict.ranking import ranking_scores
from attendb.analytics.verdict.scorings import ATTENTION, BASELINE
from attendb.analytics.verdict.significance import ALPHA, lift_cuts, p_value, statistics
from attendb.analytics.verdict.subgraph import Scoring, Subgraph

TOO_LITTLE_DATA = "too little data"
DOUBT = (
    "It does not hold when links move only among the edges of G′: attention to the expert's best-linked tokens, "
    "together with co-occurrence, could explain it."
)
BAND = (0.025, 0.975)

Row = dict[str, Any]


def _links(subgraph: Subgraph, expert: Expert) -> tuple[Integers, Flags | None]:
    """The expert's links among the nodes of G′, and the anchors if every link had to start from one."""
    links = numbered(expert.links.sort("source", "target"), subgraph.tokens)
    anchor = np.array([token in expert.anchors for token in subgraph.tokens])
    # A list that has only such links may well come from that protocol, and the test is valid if it does not.
    anchored = expert.anchored or (anchor[links[:, 0]] != anchor[links[:, 1]]).all()
    return links, anchor if anchored else None


def _check_within(subgraph: Subgraph, expert: Expert, seed: int) -> Row:
    """Co-occurrence passes the rewirings and a liking for hubs the shuffles, so the two together can pass both."""
    draws = rewirings_within(subgraph.ends, *_links(subgraph, expert), np.random.default_rng([seed, 3]))
    cuts = lift_cuts([subgraph.scorings[0].lift])
    [values] = statistics(np.array([cuts.e(draw) for draw in chain([subgraph.confirmed(expert)], draws)]))
    p_within = p_value(values[0], values[1:])
    return {"p_within": p_within, "reason": None if p_within < ALPHA else DOUBT}


def _draw(subgraph: Subgraph, expert: Expert, lifts: Cuts, seed: int) -> tuple[Floats, Floats]:
    """The statistics as (nulls, scorings, 1 + draws) and E as (nulls, 1 + draws, thresholds), the observed first."""
    rng, confirmed = np.random.default_rng(seed), subgraph.confirmed(expert)
    nulls = (
        rewirings(subgraph.ends, *_links(subgraph, expert), rng),
        shuffles(confirmed, strata(subgraph.ends, subgraph.edges["n_pathways"].to_numpy()), rng),
    )
    tests, curves = [], []
    for draws in nulls:
        by_lift, by_weight = zip(
            *((lifts.e(draw), subgraph.curve.e(draw)[0]) for draw in chain([confirmed], draws)), strict=True
        )
        tests.append(statistics(np.array(by_lift)))
        curves.append(by_weight)
    return np.array(tests), np.array(curves)


def _futility(confirmed: Flags, tests: Floats) -> str | None:
    if not confirmed.any():
        return "The reference confirms no link of the graph."
    if confirmed.all():
        return "The reference confirms every link of the graph, so no attention could do better than another."
    if not tests[1].any():
        return "No shuffle changes the score: lift or the expert's answer is the same among equally common edges."
    if not tests[0].any():
        return "No rewiring changes the score: the number of each token's links already decides it."
    return None


def _tested(scoring: Scoring, confirmed: Flags, tests: Floats, best: Floats) -> Row:
    """`tests` has this scoring's statistics under each null, and `best` those of the best lens in each draw."""
    p_rewired, p_shuffled = (p_value(values[0], values[1:]) for values in tests)
    [auroc], [precision] = ranking_scores(scoring.weight, confirmed[None])
    corrected = max(p_value(own[0], top[1:]) for own, top in zip(tests, best, strict=True))
    return {
        "verdict": "above chance" if max(p_rewired, p_shuffled) < ALPHA else "not above chance",
        "reason": _futility(confirmed, tests),
        "z": tests[:, 0].min(),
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
    tests, curves = _draw(subgraph, expert, lift_cuts([scoring.lift for scoring in testable]), seed)
    # Westfall and Young's correction. Unlike Bonferroni's, it can reach 0.05 with 999 draws and 100 lenses.
    best = tests[:, [scoring.role != BASELINE for scoring in testable]].max(axis=1, initial=-np.inf)
    for place, scoring in enumerate(testable):
        rows[scoring.name] = _tested(scoring, confirmed, tests[:, place], best)
    if rows[ATTENTION]["verdict"] == "above chance":
        rows[ATTENTION] |= _check_within(subgraph, expert, seed)
    low, high = np.quantile(curves[:, 1:], BAND, axis=1)
    chance = {
        "chance_mean": curves[0, 1:].mean(axis=0),
        "chance_low": low.min(axis=0),
        "chance_high": high.max(axis=0),
    }
    return rows, {"e": curves[0, 0], **chance}
