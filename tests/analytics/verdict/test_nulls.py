"""The draws of the two nulls."""

import itertools
from collections import Counter

import numpy as np
import pytest
from scipy.stats import chisquare

from attendb.analytics.verdict.nulls import rewirings, shuffles, strata


def draws(nodes, links, anchor=None, seed=0, absent=()):
    pairs = [pair for pair in itertools.combinations(range(nodes), 2) if pair not in absent]
    flags = rewirings(
        np.array(pairs), np.array([pair in links for pair in pairs]), anchor, np.random.default_rng(seed)
    )
    return [tuple(itertools.compress(pairs, own)) for own in flags]


def degrees(links):
    return Counter(itertools.chain(*links))


def test_rewirings_are_uniform_over_the_graphs_with_the_same_degrees():
    links = [(0, 1), (0, 2), (0, 3), (1, 2), (4, 5)]
    pairs = itertools.combinations(range(6), 2)
    possible = {graph for graph in itertools.combinations(pairs, 5) if degrees(graph) == degrees(links)}
    seen = Counter(graph for seed in range(6) for graph in draws(7, links, seed=seed)[19::20])
    assert seen.keys() == possible
    assert chisquare(list(seen.values())).pvalue > 0.01


def test_rewirings_are_uniform_over_such_graphs_on_the_pairs_that_occur():
    links, absent = [(0, 1), (0, 2), (1, 3), (4, 5), (2, 6)], [(0, 4), (1, 2), (3, 5)]
    pairs = [pair for pair in itertools.combinations(range(7), 2) if pair not in absent]
    possible = {graph for graph in itertools.combinations(pairs, 5) if degrees(graph) == degrees(links)}
    runs = [draws(8, [*links, (0, 4)], None, seed, absent) for seed in range(6)]
    seen = Counter(graph for run in runs for graph in run[19::20])
    assert seen.keys() == possible
    assert chisquare(list(seen.values())).pvalue > 0.01


def test_anchored_rewirings_move_only_links_between_the_two_lists():
    anchor = np.arange(8) % 3 == 0
    links = [(0, 1), (2, 3), (3, 4), (5, 6), (6, 7), (0, 3), (1, 2)]
    graphs = draws(8, links, anchor)
    assert len(set(graphs)) > 10
    for graph in graphs:
        assert degrees(graph) == degrees(links)
        assert {(a, b) for a, b in graph if anchor[a] == anchor[b]} == {(0, 3), (1, 2)}


@pytest.mark.parametrize("links", [[(0, 1)], [(0, 1), (0, 2)], [(0, 1), (0, 2), (0, 3), (0, 4)]])
def test_a_graph_that_its_degrees_decide_stays_as_it_is(links):
    assert draws(5, links) == [tuple(links)] * 999


def test_the_seed_decides_the_draws():
    links = [(0, 1), (2, 3), (4, 5), (1, 2)]
    assert draws(6, links, seed=1) == draws(6, links, seed=1) != draws(6, links, seed=2)


def test_shuffles_stay_within_deciles_and_spare_self_loops():
    rng = np.random.default_rng(0)
    edges = np.array(list(itertools.product(range(15), repeat=2)))
    loops, counts = edges[:, 0] == edges[:, 1], rng.geometric(0.1, len(edges))
    stratum, confirmed = strata(edges, counts), (rng.random(len(edges)) < 0.3) & ~loops
    assert len(set(stratum[~loops])) == 10
    assert all(len(set(stratum[~loops & (counts == count)])) <= 1 for count in counts)
    found = np.array(list(shuffles(confirmed, stratum, rng)))
    assert len(np.unique(found, axis=0)) == 999
    assert not found[:, loops].any()
    for value in set(stratum):
        assert (found[:, stratum == value].sum(axis=1) == confirmed[stratum == value].sum()).all()
