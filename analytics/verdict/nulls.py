"""What chance would have confirmed. Each draw of a null is one true or false for every edge of G′."""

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


def _serial_steps(rng: np.random.Generator) -> tuple[int, int]:
    """The draws are steps of one chain, run both ways from the expert's graph, which takes a random place in it.

    That makes the p-value exact however slowly the chain mixes (Besag and Clifford's serial test).
    """
    before = int(rng.integers(DRAWS + 1))
    return before, DRAWS - before


def _prepare(edges: Integers, links: Integers, anchor: Flags | None) -> tuple[Integers, Integers, Flags, int]:
    """The edges and links over the nodes that have a link, the links that may move, and the number of such nodes."""
    moving = np.ones(len(links), bool) if anchor is None else anchor[links[:, 0]] != anchor[links[:, 1]]
    if anchor is not None:  # swapping only the heads keeps an anchor at each link's tail
        links = np.where(anchor[links[:, :1]], links, links[:, ::-1])
    # A node without links never gains one, so all of those share the last number.
    linked = np.unique(links)
    place = np.full(max(edges.max(), links.max(initial=0)) + 1, len(linked))
    place[linked] = np.arange(len(linked))
    return place[edges], place[links], moving, len(linked)


def rewirings(
    edges: Integers, links: Integers, anchor: Flags | None, rng: np.random.Generator
) -> Iterator[Flags]:
    """The expert's graph with its links swapped so that every token keeps its degree.

    Where `anchor` marks some nodes, only the links from these to the others move, and stay such links.
    """
    edges, links, moving, size = _prepare(edges, links, anchor)
    source, target = edges.T
    joined = np.zeros((size + 1, size + 1), bool)
    joined[*links[~moving].T] = True
    start = igraph.Graph(size, links[moving].tolist(), directed=anchor is not None)
    runs = _serial_steps(rng)
    with _seeded_igraph(rng):
        for steps in runs:
            graph = start.copy()
            for _ in range(steps):
                if graph.ecount() > 1 and graph.vcount() > 3:
                    graph.rewire(n=SWAPS_PER_LINK * graph.ecount())
                tails, heads = np.fromiter(chain(*graph.get_edgelist()), np.int64).reshape(-1, 2).T
                joined[tails, heads] = True
                yield joined[source, target] | joined[target, source]
                joined[tails, heads] = False


def _swap_round(
    links: Integers, slot: NDArray[np.int32], n_slots: int, turn: bool, rng: np.random.Generator
) -> Integers:
    """Pair the links off at random, and swap the heads of each two whose four pairs no other swap or link touches.

    The same pairing would undo exactly these swaps, so the chain is reversible.
    """
    links = links[rng.permutation(len(links))]
    if turn:
        links = np.where(rng.random((len(links), 1)) < 0.5, links, links[:, ::-1])
    half = len(links) // 2
    tails, heads = links[: 2 * half].T.reshape(2, 2, half)
    new = slot[tails, heads[::-1]]
    possible = (new >= 0).all(axis=0)
    touched = np.bincount(np.append(slot[*links.T], new[:, possible]), minlength=n_slots)
    swapped = possible & (touched[new] == 1).all(axis=0) & (touched[slot[tails, heads]] == 1).all(axis=0)
    links[: 2 * half, 1] = np.where(swapped, heads[::-1], heads).ravel()
    return links


def rewirings_within(
    edges: Integers, links: Integers, anchor: Flags | None, rng: np.random.Generator
) -> Iterator[Flags]:
    """As `rewirings`, but a link moves only from one pair of G′ to another. igraph cannot forbid pairs."""
    edges, links, moving, size = _prepare(edges, links, anchor)
    pairs = np.unique(np.sort(edges[edges[:, 0] != edges[:, 1]]), axis=0)
    slot = np.full((size + 1, size + 1), -1, np.int32)  # each pair's number, if G′ has it
    slot[*pairs.T] = slot[*pairs.T[::-1]] = np.arange(len(pairs))
    moving &= slot[*links.T] >= 0
    of_edge = slot[*edges.T]
    fixed = np.isin(of_edge, slot[*links[~moving].T]) & (of_edge >= 0)
    for steps in _serial_steps(rng):
        moved = links[moving]
        for _ in range(steps):
            for _ in range(SWAPS_PER_LINK):
                moved = _swap_round(moved, slot, len(pairs), anchor is None, rng)
            linked = np.zeros(len(pairs) + 1, bool)
            linked[slot[*moved.T]] = True
            yield fixed | linked[of_edge]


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
