"""Weakly connected components of G above a threshold: subgraphs that need no choice of important tokens."""

import igraph
import polars as pl

from attendb.analytics.evaluation import STORAGE_ROUNDING, attention_graph, threshold_grid
from attendb.analytics.experts import Expert

SMALLEST_CLUSTER = 3
FEWEST_ELSEWHERE = 10  # E over fewer edges could give away a weight that a release withholds


def _clusters(forest: igraph.Graph, threshold: float) -> list[list[int]]:
    kept = forest.es.select(weight_gt=threshold * STORAGE_ROUNDING)
    return list(forest.subgraph_edges(kept, delete_vertices=False).connected_components("weak"))


def find_components(edges: pl.DataFrame, threshold: float | None) -> tuple[float, pl.DataFrame]:
    """The threshold, and each token's component. By default it is the lowest that gives the most clusters."""
    graph = attention_graph(edges)
    # The heaviest spanning forest falls apart at the same thresholds as the graph, and is far smaller.
    forest = graph.spanning_tree(weights=(-edges["weight"]).to_list())
    if threshold is None:
        threshold = max(
            threshold_grid(edges["weight"]),
            key=lambda cut: sum(len(nodes) >= SMALLEST_CLUSTER for nodes in _clusters(forest, cut)),
        )
    found = sorted((nodes for nodes in _clusters(forest, threshold) if len(nodes) > 1), key=len, reverse=True)
    names = forest.vs["name"]
    rows = [(component, names[node]) for component, nodes in enumerate(found, 1) for node in nodes]
    return threshold, pl.DataFrame(rows, {"component": pl.Int32, "token": pl.String}, orient="row")


def place_edges(edges: pl.DataFrame, tokens: pl.DataFrame, threshold: float) -> pl.DataFrame:
    """The edges with their component, which is null for those that the threshold cuts."""
    placed = edges.join(tokens, left_on="source", right_on="token", how="left", maintain_order="left")
    return placed.with_columns(pl.when(pl.col("weight") > threshold * STORAGE_ROUNDING).then("component"))


def score_components(placed: pl.DataFrame, expert: Expert) -> pl.DataFrame:
    """Over the edges that the expert was asked about."""
    confirmed, weight, signed = pl.col("confirmed"), pl.col("weight"), pl.col("signed")
    asked = confirmed.is_not_null()
    sums = (
        placed.with_columns(confirmed=expert.weights(placed) > 0)
        .group_by("component", maintain_order=True)
        .agg(
            n_asked=asked.sum(),
            n_confirmed=confirmed.sum(),
            signed=(weight * (2 * confirmed.cast(pl.Int8) - 1)).sum(),
            weight=weight.filter(asked).sum(),
        )
    )
    n_asked = pl.col("n_asked")
    scores = sums.with_columns(
        e=pl.when(n_asked > 0).then(signed / weight),
        e_elsewhere=pl.when(n_asked.sum() - n_asked >= FEWEST_ELSEWHERE).then(
            (signed.sum() - signed) / (weight.sum() - weight)
        ),
    )
    return scores.drop("signed", "weight").drop_nulls("component")
