"""E (equation 5): how much of a graph's weight lies on edges that an expert confirmed."""

import math
from collections.abc import Sequence

import igraph
import numpy as np
import polars as pl
from numpy.typing import NDArray

from attendb.analytics.experts import Expert

GRID_STEPS = 50
# Weights are stored in four bytes, where 0.1 becomes 0.10000000149. That is not "more than 0.1".
STORAGE_ROUNDING = 1 + 2.0**-24


def threshold_grid(weights: pl.Series) -> list[float]:
    """Round thresholds from 0 up to the largest weight."""
    largest = float(weights.to_numpy().max(initial=0.0))
    if largest <= 0:
        return [0.0]
    exponent = math.floor(math.log10(largest / GRID_STEPS))
    step = next(step for step in (1, 2, 5, 10) if step * 10.0**exponent * GRID_STEPS >= largest)
    return [float(f"{step * i}e{exponent}") for i in range(math.ceil(largest / (step * 10.0**exponent)))]


def tokens_of(edges: pl.DataFrame) -> pl.Series:
    """The nodes of a table of edges, in order of their text."""
    return pl.concat([edges["source"], edges["target"]]).unique().sort()


def numbered(pairs: pl.DataFrame, tokens: pl.Series) -> NDArray[np.int64]:
    """(pairs, 2): each end's place in `tokens`, for the pairs that have both ends there."""
    places = pl.col("source", "target").cast(pl.Enum(tokens), strict=False).to_physical()
    return pairs.select(places).drop_nulls().to_numpy().astype(np.int64).reshape(-1, 2)


def attention_graph(edges: pl.DataFrame) -> igraph.Graph:
    """The directed graph of a table of source, target and weight."""
    tokens = tokens_of(edges)
    graph = igraph.Graph(len(tokens), numbered(edges, tokens).tolist(), directed=True)
    graph.vs["name"], graph.es["weight"] = tokens.to_list(), edges["weight"].to_list()
    return graph


def _score(graph: igraph.Graph) -> dict[str, float]:
    """Over the edges that the expert was asked about."""
    asked = graph.es.select(credit_ne=None)
    counts = {"n_edges": graph.ecount(), "n_asked": len(asked)}
    if not len(asked):
        return counts
    weight, credit = np.array(asked["weight"]), np.array(asked["credit"])
    total = math.fsum(weight)
    w_in, w_out = math.fsum(weight[credit > 0]) / total, math.fsum(weight[credit == 0]) / total
    weighted = 2 * math.fsum(weight * credit) / total - 1
    return counts | {"w_in": w_in, "w_out": w_out, "e": w_in - w_out, "e_weighted": weighted}


def evaluate(edges: pl.DataFrame, expert: Expert, thresholds: Sequence[float]) -> pl.DataFrame:
    """One row for each threshold, with the columns of the view `evaluation`."""
    graph = attention_graph(edges)
    scale = expert.links["weight"].to_numpy().max(initial=1.0)
    graph.es["credit"] = (expert.weights(edges) / scale).to_list()
    rows = []
    for threshold in sorted(set(thresholds)):
        if graph.ecount():  # thresholds rise, so each graph is cut from the last; isolated nodes go too
            graph = graph.subgraph_edges(graph.es.select(weight_gt=threshold * STORAGE_ROUNDING))
        score = _score(graph) if graph.ecount() else {"n_edges": 0, "n_asked": 0}
        rows.append({"threshold": threshold, **score})
    figures = dict.fromkeys(("threshold", "w_in", "w_out", "e", "e_weighted"), float)
    return pl.DataFrame(rows, schema=figures | {"n_edges": int, "n_asked": int})
