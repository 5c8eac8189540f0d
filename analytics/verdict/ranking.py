"""How well a weight ranks confirmed edges above the others."""

import numpy as np

from attendb.analytics.verdict.nulls import Flags, Floats


def ranking_scores(weight: Floats, confirmed: Flags) -> tuple[Floats, Floats]:
    """AUROC and average precision for each row of (experts, edges); NaN for a row with one answer throughout.

    Resampling calls this hundreds of times, so one sort serves every expert.
    """
    order = np.argsort(-weight)
    ranked = np.concatenate([[np.inf], weight[order], [-np.inf]])
    seen = np.flatnonzero(ranked[:-1] != ranked[1:])  # 0, and then the edges down to each distinct weight
    hits = np.zeros((len(confirmed), len(weight) + 1))
    np.cumsum(confirmed[:, order], axis=1, out=hits[:, 1:])
    hits = hits[:, seen]
    misses, gained = seen - hits, hits[:, 1:] - hits[:, :-1]
    positives = np.where(hits[:, -1] * misses[:, -1] > 0, hits[:, -1], np.nan)
    outranked = (gained * (misses[:, 1:] + misses[:, :-1]) / 2).sum(axis=1)
    precision = (gained * hits[:, 1:] / seen[1:]).sum(axis=1)
    return 1 - outranked / (positives * misses[:, -1]), precision / positives
