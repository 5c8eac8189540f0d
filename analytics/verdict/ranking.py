"""How well a weight ranks confirmed edges above the others."""

import numpy as np

from attendb.analytics.verdict.nulls import Flags, Floats


def ranking_scores(weight: Floats, confirmed: Flags) -> tuple[Floats, Floats]:
    """AUROC and average precision for each row of (experts, edges); NaN for a row with one answer throughout.

    Resampling calls this hundreds of times, so one sort serves every expert.
    """
    order = np.argsort(-weight)
    seen = np.flatnonzero(np.diff(weight[order], append=-np.inf)) + 1  # edges down to each distinct weight
    hits = np.cumsum(confirmed[:, order], axis=1)[:, seen - 1]
    gained, lost = np.diff(hits, prepend=0), np.diff(seen - hits, prepend=0)
    positives, negatives = gained.sum(axis=1), lost.sum(axis=1)
    positives = np.where((positives > 0) & (negatives > 0), positives, np.nan)
    auroc = (lost * (hits - gained / 2)).sum(axis=1) / (positives * negatives)
    return auroc, (gained * hits / seen).sum(axis=1) / positives
