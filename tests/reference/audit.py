"""The attention audit in plain Python: dicts, loops and statistics.median."""

from collections import defaultdict
from statistics import median


def filtered_medians(rows, min_pathways):
    """{key: (median, pathways)} from rows of (pathway, key, value)."""
    values, pathways = defaultdict(list), defaultdict(set)
    for pathway, key, value in rows:
        values[key].append(value)
        pathways[key].add(pathway)
    return {
        key: (median(values[key]), len(pathways[key])) for key in values if len(pathways[key]) >= min_pathways
    }


def ranked_tokens(gradients):
    return sorted(gradients, key=lambda token: (-gradients[token][0], token))


def subgraph(graph, important, self_loops):
    edges = {pair: entry for pair, entry in graph.items() if entry[0] > 0}
    nodes = set(important)
    for source, target in edges:
        if source in important or target in important:
            nodes |= {source, target}
    return {
        (a, b): entry
        for (a, b), entry in edges.items()
        if a in nodes and b in nodes and (self_loops or a != b)
    }


def score(edges, links, threshold):
    """The number of edges kept, and E."""
    kept = {pair: weight for pair, (weight, _) in edges.items() if weight > threshold}
    if not kept:
        return 0, None
    confirmed = sum(weight for (a, b), weight in kept.items() if (a, b) in links or (b, a) in links)
    total = sum(kept.values())
    return len(kept), confirmed / total - (total - confirmed) / total
