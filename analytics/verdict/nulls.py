"""What chance would have confirmed. Each draw of either null is one true or false for every edge of G′."""

import random
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain

import igraph
import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

DRAWS = 999
SWAPS_PER_LINK = 2
BLOCK = 64


@contextmanager
def _seeded_igraph(rng: np.random.Generator) -> Iterator[None]:
    igraph.set_random_number_generator(random.Random(int(rng.integers(2**63))))
    try:
        yield
    finally:
        igraph.set_random_number_generator(random)


def rewirings(
    edges: Integers, links: Integers, anchor: Flags | None, rng: np.random.Generator
) -> Iterator[Flags]:
    """The expert's graph with its links swapped so that every token keeps its degree.

    Where `anchor` marks some nodes, only the links from these to the others move, and stay such links.

    The draws are steps of one chain, in which the expert's own graph takes a random place. That makes the
    p-value exact however slowly the chain mixes (Besag and Clifford's serial test).
    """
    moving = np.ones(len(links), bool) if anchor is None else anchor[links[:, 0]] != anchor[links[:, 1]]
    if anchor is not None:  # directed swaps keep each link's tail a tail
        links = np.where(anchor[links[:, :1]], links, links[:, ::-1])
    # A node without links never gains one, so all of those share the last row and column.
    linked = np.unique(links)
    place = np.full(max(edges.max(), links.max(initial=0)) + 1, len(linked))
    place[linked] = np.arange(len(linked))
    (source, target), links = place[edges].T, place[links]
    joined = np.zeros((len(linked) + 1, len(linked) + 1), bool)
    joined[*links[~moving].T] = True
    start = igraph.Graph(len(linked), links[moving].tolist(), directed=anchor is not None)
    before = int(rng.integers(DRAWS + 1))
    with _seeded_igraph(rng):
        for steps in (before, DRAWS - before):
            graph = start.copy()
            for _ in range(steps):
                if graph.ecount() > 1 and graph.vcount() > 3:
                    graph.rewire(n=SWAPS_PER_LINK * graph.ecount())
                tails, heads = np.fromiter(chain(*graph.get_edgelist()), np.int64).reshape(-1, 2).T
                joined[tails, heads] = True
                yield joined[source, target] | joined[target, source]
                joined[tails, heads] = False


def strata(edges: Integers, n_pathways: Integers) -> Integers:
    """Each edge's decile of n_pathways. Equal counts share one; self-loops, which nobody can confirm, stand apart."""
    deciles = np.searchsorted(np.quantile(n_pathways, np.arange(1, 10) / 10), n_pathways)
    return np.where(edges[:, 0] == edges[:, 1], -1, deciles)


def shuffles(confirmed: Flags, stratum: Integers, rng: np.random.Generator) -> Iterator[Flags]:
    """Shuffling the answers within a stratum is shuffling the lifts, and serves every lens at once."""
    members = [np.flatnonzero(stratum == value) for value in np.unique(stratum)]
    for start in range(0, DRAWS, BLOCK):
        block = np.tile(confirmed, (min(BLOCK, DRAWS - start), 1))
        for edges in members:
            block[:, edges] = rng.permuted(block[:, edges], axis=1)
        yield from block
