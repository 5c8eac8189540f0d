"""Components of G, against a plain search."""

import numpy as np
import polars as pl
import pytest

from attendb.analytics.components import find_components, place_edges, score_components
from attendb.analytics.experts import Expert
from reference.verdict import e
from support.verdicts import links, table


def merged(pairs):
    groups = []
    for pair in map(set, pairs):
        groups = [group for group in groups if not group & pair] + [
            pair.union(*(g for g in groups if g & pair))
        ]
    return groups


@pytest.mark.parametrize("seed", range(5))
def test_components_and_their_scores_match_plain_python(seed):
    rng, confirmed = np.random.default_rng(seed), links(seed + 10, 50)
    weights = {pair[:: rng.choice([1, -1])]: rng.integers(1, 9) / 8 for pair in links(seed, 40)}
    edges = table(list(weights), weight=pl.Series(weights.values()))
    threshold, tokens = find_components(edges, 0.75)
    found = {number: set(own) for number, own in tokens.group_by("component").agg("token").iter_rows()}
    kept = [pair for pair, weight in weights.items() if weight > 0.75]
    assert sorted(map(sorted, found.values())) == sorted(map(sorted, merged(kept)))
    assert [len(found[number]) for number in sorted(found)] == sorted(map(len, found.values()), reverse=True)
    unsure = [pair for pair in links(seed + 20, 30) if pair not in confirmed]
    pairs = pl.concat([table(confirmed, weight=1.0), table(unsure, weight=pl.lit(None, pl.Float64))])
    scores = score_components(place_edges(edges, tokens, threshold), Expert("x", pairs))
    assert len(scores) == len(found)
    asked = {pair for pair in weights if tuple(sorted(pair)) not in unsure}
    for number, n_asked, n_confirmed, inside, elsewhere in scores.iter_rows():
        own = [pair for pair in kept if pair[0] in found[number] and pair in asked]
        for pairs, score in ((own, inside), (asked.difference(own), elsewhere)):
            answers = [tuple(sorted(pair)) in confirmed for pair in pairs]
            assert score == (pytest.approx(e([weights[pair] for pair in pairs], answers)) if pairs else None)
        assert (n_asked, n_confirmed) == (len(own), sum(tuple(sorted(pair)) in confirmed for pair in own))


def test_the_default_threshold_is_the_lowest_that_gives_the_most_clusters():
    weights = {"ab": 0.5, "bc": 0.5, "de": 0.4, "ef": 0.4, "cd": 0.1, "fg": 0.05}
    threshold, tokens = find_components(
        table(list(map(tuple, weights)), weight=pl.Series(weights.values())), None
    )
    assert threshold == 0.1
    assert tokens.rows() == [(1, "a"), (1, "b"), (1, "c"), (2, "d"), (2, "e"), (2, "f")]
