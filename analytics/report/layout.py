"""Where a drawing's nodes go: near their neighbours, each in a cell of its own so that no two overlap."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import igraph
import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist


@dataclass(frozen=True)
class Sheet:
    """Staggered rows of cells, in CSS pixels."""

    columns: int
    cell_width: int
    cell_height: int
    cells_per_node: float

    @property
    def width(self) -> int:
        return self.columns * self.cell_width

    def rows(self, n_nodes: int) -> int:
        return max(3, math.ceil(n_nodes * self.cells_per_node / (self.columns - 0.5)))

    def cells(self, n_nodes: int) -> np.ndarray:
        return np.array([
            ((column + 0.5 + row % 2 / 2) * self.cell_width, (row + 0.75) * self.cell_height)
            for row in range(self.rows(n_nodes))
            for column in range(self.columns - row % 2)
        ])  # fmt: skip


WIDE = Sheet(columns=8, cell_width=116, cell_height=76, cells_per_node=1.7)
NARROW = Sheet(columns=4, cell_width=84, cell_height=50, cells_per_node=1.25)


@dataclass(frozen=True)
class Layout:
    width: int
    height: int
    places: dict[int, tuple[float, float]]
    captions_above: list[int]
    """Nodes whose arrows mostly lie below them, and would run through a caption there."""


def lay_out(edges: Sequence[tuple[int, int]], sheet: Sheet) -> Layout:
    nodes = sorted({node for edge in edges for node in edge})
    height = round((sheet.rows(len(nodes)) + 0.5) * sheet.cell_height)
    cells = sheet.cells(len(nodes))
    points = _spread([(nodes.index(a), nodes.index(b)) for a, b in edges], len(nodes))
    if height > sheet.width:
        points = points[:, ::-1]
    wanted = cells.min(axis=0) + points * np.ptp(cells, axis=0)
    _, chosen = linear_sum_assignment(cdist(wanted, cells, "sqeuclidean"))
    places = {node: tuple(cells[at].tolist()) for node, at in zip(nodes, chosen, strict=True)}
    return Layout(sheet.width, height, places, _captions_above(edges, places, sheet))


def _captions_above(
    edges: Sequence[tuple[int, int]], places: dict[int, tuple[float, float]], sheet: Sheet
) -> list[int]:
    pull = dict.fromkeys(places, 0)
    for a, b in edges:
        downwards = int(np.sign(places[b][1] - places[a][1]))
        pull[a] += downwards
        pull[b] -= downwards

    def has_room(node: int) -> bool:
        """Whether the cells just above are empty. A node there may have its own caption below."""
        x, y = places[node]
        return not any(
            y - v == sheet.cell_height and abs(x - u) < sheet.cell_width for u, v in places.values()
        )

    return [node for node in places if pull[node] > 0 and has_room(node)]


def _spread(edges: Sequence[tuple[int, int]], n_nodes: int) -> np.ndarray:
    """Points in the unit square, longest axis first. Kamada-Kawai from a circle draws no random number."""
    graph = igraph.Graph(n_nodes, edges).simplify()
    points = np.array(graph.layout_kamada_kawai(seed=graph.layout_circle().coords).coords).reshape(-1, 2)
    if n_nodes < 2:
        return np.full_like(points, 0.5)
    points -= points.mean(axis=0)
    points = points @ np.linalg.eigh(points.T @ points)[1][:, ::-1]
    extent = np.ptp(points, axis=0)
    return np.asarray(0.5 + (points - points.min(axis=0) - extent / 2) / np.maximum(extent, extent[0] / 4))
