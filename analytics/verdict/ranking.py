"""How well a weight ranks confirmed edges above the others."""

import numpy as np

from attendb.analytics.verdict.nulls import Flags, Floats


def ranking_scores(weight: Floats, confirmed: Flags) -> tuple[float, float]:
    """AUROC and average precision, or NaN with one answer throughout. scikit-learn is too slow for resampling."""
    if confirmed.all() or not confirmed.any():
        return np.nan, np.nan
    order = np.argsort(-weight)
    seen = np.flatnonzero(np.diff(weight[order], prepend=np.inf, append=-np.inf))  # edges down to each weight
    hits = np.append(0, confirmed[order].cumsum())[seen]
    misses, gained = seen - hits, np.diff(hits)
    outranked = gained @ (misses[1:] + misses[:-1]) / 2
    return 1 - outranked / (hits[-1] * misses[-1]), gained @ (hits[1:] / seen[1:]) / hits[-1]
