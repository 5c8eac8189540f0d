"""How much the figures would vary in another cohort: pathways are redrawn with replacement, and G′ reweighed."""

import warnings
from dataclasses import dataclass

import numpy as np
import polars as pl

from attendb.analytics.queries import SQL
from attendb.analytics.verdict.cuts import Cuts
from attendb.analytics.verdict.nulls import Flags, Floats, Integers
from attendb.analytics.verdict.ranking import ranking_scores
from attendb.schema.queries import Connection, execute

MOST_TRIPLETS = 2_000_000
FEWEST_PATHWAYS = 30


@dataclass(frozen=True)
class Sample:
    """The pathways that are redrawn, numbered from 0. Each array of pairs is (2, rows)."""

    n_pathways: int
    n_cohort: int
    occurrences: Integers
    """Edge and pathway of each triplet on G′, in order of edge and then of weight."""
    weights: Floats
    edges_held: Integers
    tokens_held: Integers
    ends: Integers
    """Each edge's two tokens."""


def read_sample(con: Connection, sequences: int, edges: pl.DataFrame, seed: int) -> Sample:
    """All pathways, or a random share of a large cohort. `edges` is the result of edge_ids.sql."""
    query = SQL.text("verdict/pathway_sizes", triplets="audit_triplets")
    sizes = execute(con, query, {"sequences": sequences}).pl()
    wanted = max(FEWEST_PATHWAYS, MOST_TRIPLETS * len(sizes) // int(sizes["size"].sum()))
    keys = np.sort(np.random.default_rng([seed, 2]).permutation(sizes["pathway_key"].to_numpy())[:wanted])
    con.register("sampled", pl.DataFrame({"pathway_key": keys}).with_row_index("pathway").to_arrow())
    size = int(sizes.filter(pl.col("pathway_key").is_in(keys.tolist()))["size"].sum())
    con.register("numbered", edges.select(pl.col("edge").cast(pl.Int32), "source_id", "target_id").to_arrow())
    query = SQL.text("verdict/sampled_triplets", triplets="audit_triplets")
    parameters = {"sequences": sequences, "stride": max(1, size // MOST_TRIPLETS)}
    triplets = execute(con, query, parameters).fetchnumpy()
    con.unregister("sampled")
    con.unregister("numbered")
    # The rest is NumPy: polars' joins and sorts of these rows would set the peak memory of a whole run.
    edge, pathway, weight = (np.asarray(triplets[name]) for name in ("edge", "pathway", "weight"))
    found = np.lexsort((weight, edge))[np.count_nonzero(edge < 0) :]
    occurrences = np.array([edge[found], pathway[found]], np.int64)
    ends = edges.select("source_id", "target_id").to_numpy().T
    ids = np.unique(ends)
    held = [_distinct(np.asarray(triplets[end]), pathway) for end in ("source_id", "target_id")]
    token, holder = _distinct(*np.concatenate(held, axis=1))
    on_graph = np.isin(token, ids)
    return Sample(
        len(keys),
        len(sizes),
        occurrences,
        weight[found].astype(np.float64),
        _distinct(*occurrences),
        np.array([np.searchsorted(ids, token[on_graph]), holder[on_graph]], np.int64),
        np.searchsorted(ids, ends),
    )


def _distinct(first: Integers, second: Integers) -> Integers:
    """The different pairs of two columns of numbers below 2³¹."""
    packed = first.astype(np.int64) << 32 | second
    packed.sort()
    packed = packed[np.diff(packed, prepend=-1) > 0]
    return np.array([packed >> 32, packed & 0xFFFFFFFF])


def reweigh(sample: Sample, copies: Integers) -> tuple[Flags, Floats, Floats, Floats]:
    """With so many copies of each pathway: the edges that still occur, and their median, count and PMI ratio."""
    edge, pathway = sample.occurrences
    n_edges = sample.ends.shape[1]
    passed = np.zeros(len(edge) + 1, np.int64)  # copies that come before each occurrence
    np.cumsum(copies[pathway], out=passed[1:])
    bounds = passed[np.searchsorted(edge, np.arange(n_edges + 1))]
    occurs = np.diff(bounds) > 0
    first, size = bounds[:-1][occurs], np.diff(bounds)[occurs]
    middle = np.searchsorted(passed, [first + (size + 1) // 2, first + size // 2 + 1]) - 1
    count = np.bincount(sample.edges_held[0], copies[sample.edges_held[1]], n_edges)[occurs].astype(
        np.float64
    )
    holders = np.bincount(sample.tokens_held[0], copies[sample.tokens_held[1]])
    ratio = count * sample.n_pathways / holders[sample.ends[:, occurs]].prod(axis=0)
    return occurs, sample.weights[middle].mean(axis=0), count, ratio


def deviations(
    sample: Sample, confirmed: Flags, thresholds: Floats, resamples: int, seed: int
) -> dict[str, Floats]:
    """The standard deviation of each figure over the resamples, with one row for each row of `confirmed`."""
    draws, rng = [], np.random.default_rng([seed, 1])
    for _ in range(resamples):
        copies = np.bincount(rng.integers(sample.n_pathways, size=sample.n_pathways), None, sample.n_pathways)
        occurs, weight, count, ratio = reweigh(sample, copies)
        answers = confirmed[:, occurs]
        auroc, precision = ranking_scores(weight, answers)
        rival = np.maximum(ranking_scores(count, answers)[0], ranking_scores(ratio, answers)[0])
        cuts = Cuts.above(weight, thresholds)
        draws.append(([cuts.e(own)[0] for own in answers], auroc, precision, auroc - rival))
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):  # a figure that no resample has
        spreads = [np.nanstd(figure, axis=0, ddof=1) for figure in zip(*draws, strict=True)]
    return dict(zip(("e", "auroc", "average_precision", "auroc_gain"), spreads, strict=True))
