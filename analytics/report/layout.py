"""Where a drawing's nodes go. They sit on two facing arcs, a row to each, so no label can meet a node or an arrow."""

import math
from collections.abc import Sequence

import igraph


def seating(edges: Sequence[tuple[int, int]]) -> list[int]:
    """The nodes in their order round the ring: closely linked ones together, the strongest edge's group first."""
    nodes = list(dict.fromkeys(node for edge in edges for node in edge))
    graph = igraph.Graph(len(nodes), [(nodes.index(a), nodes.index(b)) for a, b in edges])
    graph.es["weight"] = 1
    graph.simplify(combine_edges="sum")
    groups = graph.community_fastgreedy("weight").as_clustering()  # this method draws no random number
    return [node for group in sorted(groups, key=min) for node in sorted(nodes[at] for at in group)]


def seats(count: int) -> list[tuple[float, float]]:
    """Down the left arc and up the right: x from -1 to 1, and y in rows from the middle."""
    places = []
    for side, rows in ((-1, math.ceil(count / 2)), (1, count // 2)):
        for row in range(rows):
            y = side * ((rows - 1) / 2 - row)
            places.append((side * math.sqrt(1 - 0.7 * (2 * y / max(rows, 8)) ** 2), y))
    return places
