"""Weakly connected components of G above a threshold: subgraphs that need no choice of important tokens."""

import igraph
import polars as pl

from attendb.analytics.evaluation import STORAGE_ROUNDING, attention_graph, threshold_grid
from attendb.analytics.experts import Expert

SMALLEST_CLUSTER = 3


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
    confirmed = pl.lit(expert.weights(placed).fill_null(0) > 0)
    sums = (
        placed.with_columns(
            n_confirmed=confirmed, signed=pl.col("weight") * (2 * confirmed.cast(pl.Int8) - 1)
        )
        .group_by("component", maintain_order=True)
        .agg(pl.col("n_confirmed", "signed", "weight").sum())
    )
    signed, weight = pl.col("signed"), pl.col("weight")
    elsewhere = pl.when(pl.len() > 1).then((signed.sum() - signed) / (weight.sum() - weight))
    scores = sums.select("component", "n_confirmed", e=signed / weight, e_elsewhere=elsewhere)
    return scores.drop_nulls("component")
