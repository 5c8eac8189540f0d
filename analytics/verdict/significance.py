"""The test: E at four cuts of lift, standardised, of which the largest is the statistic."""

from collections.abc import Sequence

import numpy as np

from attendb.analytics.verdict.nulls import Floats

ALPHA = 0.05
MIN_EDGES = 10
CUTS = (0, 0.5, 0.75, 0.9)
ROUNDING = 1e-9  # sums of the same shares in another order differ by less


def shares(weight: Floats, kept: Sequence[object]) -> Floats:
    """(edges, cuts): each edge's share of the weight that a cut keeps. All zero where it keeps none."""
    weights = np.array(kept, bool).reshape(len(kept), len(weight)).T * weight[:, None]
    totals = weights.sum(axis=0)
    return np.asarray(weights / np.where(totals > 0, totals, 1))


def lift_cuts(lift: Floats) -> Floats:
    kept = [lift >= cut for cut in np.quantile(lift, CUTS)]
    return shares(lift, [cut for cut in kept if cut.sum() >= MIN_EDGES])


def statistic(e: Floats) -> Floats:
    """The best standardised cut of each row of (1 + draws, cuts), whose first row is the observed one."""
    deviation = e.std(axis=0)
    varies = deviation > ROUNDING
    return np.asarray(np.where(varies, (e - e.mean(axis=0)) / np.where(varies, deviation, 1), 0).max(axis=1))


def p_value(observed: float, draws: Floats) -> float:
    return (1 + int((draws >= observed - ROUNDING).sum())) / (1 + len(draws))
