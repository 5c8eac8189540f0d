"""`counted` marks one row for each pair of a sequence, which spares the medians a count of distinct pathways."""

import numpy as np
import polars as pl
from numpy.typing import NDArray

Indices = NDArray[np.int32]


def counted_pairs(sequence: Indices, token: Indices, source: Indices, target: Indices) -> NDArray[np.bool_]:
    """Marks for a model's triplets, whose `source` and `target` index the units' `sequence` and `token`.

    The row from a source token's last occurrence to a target token's first exists whenever any row of that
    pair does, under a causal mask too.
    """
    units = pl.Series(sequence.astype(np.int64) << 32 | token)
    counted: NDArray[np.bool_] = (
        units.is_last_distinct().to_numpy()[source] & units.is_first_distinct().to_numpy()[target]
    )
    return counted
