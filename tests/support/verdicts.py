"""Small imported audits with planted links."""

import itertools

import numpy as np
import polars as pl

from support.studies import imported_files

TOKENS = [f"A{number:02d}" for number in range(16)]


def links(seed, count=30):
    pairs = list(itertools.combinations(TOKENS, 2))
    return sorted(pairs[i] for i in np.random.default_rng(seed).permutation(len(pairs))[:count])


def table(pairs, **columns):
    return pl.DataFrame(pairs, ["source", "target"], orient="row").with_columns(**columns)


def planted(favoured, seed=0, pathways=60):
    """Files in which the `favoured` pairs get three times the attention. Some pathways have two sequences."""
    rng = np.random.default_rng(seed)
    sequences = [
        (f"s{i}", f"p{i % pathways:03d}", rng.choice(TOKENS, rng.integers(4, 9)).tolist())
        for i in range(pathways + 15)
    ]

    def weight(a, b):
        return round(rng.uniform(0.03, 0.1) * (3 if (min(a, b), max(a, b)) in favoured else 1) * 1024) / 1024

    return imported_files(sequences, weight, lambda token: 1 + TOKENS.index(token))
