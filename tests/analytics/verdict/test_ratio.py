"""The size of a preference, against least squares on dummy variables."""

import itertools

import numpy as np
import pytest

from attendb.analytics.verdict.ratio import Regression
from reference import verdict as reference


def graph(seed, share=0.6, planted=1.1):
    """Two parts that share no token, with a liking for each source and each target."""
    rng = np.random.default_rng(seed)
    ends = np.array([*itertools.permutations(range(14), 2), *itertools.permutations(range(14, 20), 2)])
    ends = ends[rng.random(len(ends)) < share]
    confirmed = (rng.random((20, 20)) < 0.3)[*np.sort(ends).T]
    liking = rng.lognormal(size=(2, 20))
    lift = liking[0, ends[:, 0]] * liking[1, ends[:, 1]] * planted**confirmed
    return ends, confirmed, lift * rng.lognormal(0, 0.2, len(ends))


@pytest.mark.parametrize("adjusted", [False, True])
@pytest.mark.parametrize(("seed", "share", "planted"), [(0, 1, 1.3), (1, 0.6, 1.1), (2, 0.3, 1)])
def test_it_matches_least_squares_on_dummies(seed, share, planted, adjusted):
    ends, confirmed, lift = graph(seed, share, planted)
    covariate = confirmed + np.random.default_rng(9).normal(size=len(ends)) if adjusted else None
    found = Regression(ends, confirmed, covariate).ratio(lift)
    *expected, bound = reference.ratio(ends, lift, confirmed, covariate)
    assert [found.value, found.low, found.high] == pytest.approx(expected)
    assert found.large == (bound > 1.02)


@pytest.mark.parametrize(("planted", "large"), [(1.019, False), (1.021, True)])
def test_a_certain_ratio_must_exceed_the_floor(planted, large):
    ends, confirmed, _ = graph(0)
    found = Regression(ends, confirmed).ratio(planted**confirmed * (1 + ends[:, 1]))
    assert (found.value, found.large) == (pytest.approx(planted), large)


def test_self_loops_and_a_constant_covariate_change_nothing():
    ends, confirmed, lift = graph(0)
    looped = Regression(np.r_[ends, [[0, 0], [1, 1]]], np.r_[confirmed, False, False], np.ones(len(ends) + 2))
    assert looped.ratio(np.r_[lift, 99, 99]) == Regression(ends, confirmed).ratio(lift)


def test_a_lift_of_zero_counts_as_the_smallest_other():
    ends, confirmed, lift = graph(0)
    regression, rest = Regression(ends, confirmed), lift[1:]
    assert regression.ratio(np.r_[0, rest]) == regression.ratio(np.r_[rest.min(), rest])


@pytest.mark.parametrize("linked", [{0}, {0, 1}, set()], ids=["a star", "one pair", "everything"])
def test_there_is_no_figure_without_pairs_to_compare(linked):
    ends = np.array(list(itertools.permutations(range(8), 2)))
    confirmed = np.array([linked <= set(edge) for edge in ends])
    found = Regression(ends, confirmed).ratio(1.0 + confirmed)
    assert np.isnan(found.value)
    assert not found.large


def test_there_is_no_figure_from_self_loops_alone():
    loops = np.arange(12).repeat(2).reshape(-1, 2)
    assert np.isnan(Regression(loops, np.zeros(12, bool)).ratio(np.ones(12)).value)
