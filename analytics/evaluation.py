"""E (equation 5): how much of a graph's weight lies on edges that an expert confirmed."""

import math
from collections.abc import Iterable, Sequence

import igraph
import polars as pl

GRID_STEPS = 50
# Weights are stored in four bytes, where 0.1 becomes 0.10000000149. That is not "more than 0.1".
STORAGE_ROUNDING = 1 + 2.0**-24


def threshold_grid(weights: pl.Series) -> list[float]:
    """Round thresholds from 0 up to the largest weight."""
    largest = max(weights, default=0.0)
    if largest <= 0:
        return [0.0]
    exponent = math.floor(math.log10(largest / GRID_STEPS))
    step = next(step for step in (1, 2, 5, 10) if step * 10.0**exponent * GRID_STEPS >= largest)
    return [float(f"{step * i}e{exponent}") for i in range(math.ceil(largest / (step * 10.0**exponent)))]


def attention_graph(edges: pl.DataFrame) -> igraph.Graph:
    """The directed graph of a table of source, target and weight."""
    return igraph.Graph.TupleList(
        edges.select("source", "target", "weight").iter_rows(), directed=True, weights=True
    )


def mark_confirmed(graph: igraph.Graph, links: Iterable[tuple[str, str]]) -> None:
    """Set each edge's `confirmed`. The expert's graph is undirected, and has the nodes of `graph`."""
    index = {node["name"]: node.index for node in graph.vs}
    expert = igraph.Graph(len(index), [(index[a], index[b]) for a, b in links if a in index and b in index])
    graph.es["confirmed"] = [edge >= 0 for edge in expert.get_eids(graph.get_edgelist(), error=False)]


def evaluate(
    edges: pl.DataFrame, links: Iterable[tuple[str, str]], thresholds: Sequence[float]
) -> pl.DataFrame:
    """One row for each threshold: threshold, n_edges, w_in, w_out and e."""
    graph = attention_graph(edges)
    mark_confirmed(graph, links)
    rows = []
    for threshold in sorted(set(thresholds)):
        if graph.ecount():  # thresholds rise, so each graph is cut from the last; isolated nodes go too
            graph = graph.subgraph_edges(graph.es.select(weight_gt=threshold * STORAGE_ROUNDING))
        w_in = w_out = e = None
        if graph.ecount():
            total = math.fsum(graph.es["weight"])
            w_in = math.fsum(graph.es.select(confirmed=True)["weight"]) / total
            w_out = math.fsum(graph.es.select(confirmed=False)["weight"]) / total
            e = w_in - w_out
        rows.append((threshold, graph.ecount(), w_in, w_out, e))
    schema = {"threshold": float, "n_edges": int, "w_in": float, "w_out": float, "e": float}
    return pl.DataFrame(rows, schema=schema, orient="row")
