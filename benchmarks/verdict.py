"""Seconds for one expert's verdict on a G′ of 10,000 edges: 999 draws of each null, and the whole finding.

The graph has 200 tokens, and the expert links a fifth of their pairs. The whole finding adds the intervals, with 200
resamples.
"""

import time

import numpy as np
import polars as pl

from attendb.analytics.evaluation import threshold_grid
from attendb.analytics.experts import Expert
from attendb.analytics.verdict.findings import find
from attendb.analytics.verdict.judgement import judge
from attendb.analytics.verdict.subgraph import Scoring, Subgraph


def measure(quick: bool) -> dict[str, float]:
    n_tokens, n_edges = (40, 400) if quick else (200, 10_000)
    rng = np.random.default_rng(0)
    names = np.array([f"c{token:03}" for token in range(n_tokens)])
    pairs = np.argwhere(~np.eye(n_tokens, dtype=bool))
    ends = pairs[np.sort(rng.choice(len(pairs), n_edges, replace=False))].T
    links = pairs[(pairs[:, 0] < pairs[:, 1]) & (rng.random(len(pairs)) < 0.2)].T
    expert = Expert(
        "expert", pl.DataFrame({"source": names[links[0]], "target": names[links[1]], "weight": 1.0})
    )
    edges = pl.DataFrame({"source": names[ends[0]], "target": names[ends[1]]}).with_columns(
        weight=rng.beta(2, 30, n_edges), n_pathways=rng.integers(5, 400, n_edges)
    )
    scorings = [Scoring("attention", "attention", edges["weight"].to_numpy(), rng.lognormal(size=n_edges))]
    scorings += [
        Scoring("baseline", name, *rng.lognormal(size=(2, n_edges)))
        for name in ("count", "pmi", "uniform", "untrained")
    ]
    subgraph = Subgraph(edges, scorings, np.array(threshold_grid(edges["weight"])))
    start = time.perf_counter()
    judge(subgraph, expert, seed=0)
    drawn = time.perf_counter()
    find(subgraph, [expert], resamples=200, seed=0)
    return {"draws_seconds": drawn - start, "with_intervals_seconds": time.perf_counter() - drawn}
