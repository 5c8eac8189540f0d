"""Lift, the baselines and the test statistic, in plain Python.

Triplets are (sequence, pathway, source, target, weight).
"""

from collections import defaultdict
from statistics import fmean, median, pstdev

import numpy as np


def by_pair(triplets, value, summary=median):
    """A summary of value(weight, weights of its sequence) over each ordered pair's occurrences."""
    sequences, values = defaultdict(list), defaultdict(list)
    for sequence, _, _, _, weight in triplets:
        sequences[sequence].append(weight)
    for sequence, _, source, target, weight in triplets:
        values[source, target].append(value(weight, sequences[sequence]))
    return {pair: summary(own) for pair, own in values.items()}


def lifts(triplets, summary=median):
    return by_pair(triplets, lambda weight, weights: weight / fmean(weights), summary)


def cooccurrence(triplets):
    """For each pair, the pathways that hold it, and their ratio to what independence would give."""
    holders = defaultdict(set)
    for _, pathway, source, target, _ in triplets:
        for key in (source, target, (source, target), None):
            holders[key].add(pathway)
    size = {key: len(pathways) for key, pathways in holders.items()}
    pairs = [key for key in size if isinstance(key, tuple)]
    return {(a, b): (size[a, b], size[a, b] * size[None] / (size[a] * size[b])) for a, b in pairs}


def e(weights, confirmed):
    inside = sum(weight for weight, yes in zip(weights, confirmed, strict=True) if yes)
    return (inside - (sum(weights) - inside)) / sum(weights)


def statistics(lift, answers):
    """The best standardised cut for each list of answers, of which the first is the expert's."""
    scores = []
    for quantile in (0, 0.5, 0.75, 0.9):
        cut = np.quantile(lift, quantile)
        kept = [edge for edge, value in enumerate(lift) if value >= cut]
        if len(kept) >= 10:
            values = [e([lift[edge] for edge in kept], [own[edge] for edge in kept]) for own in answers]
            mean, deviation = fmean(values), pstdev(values)
            scores.append([(value - mean) / deviation if deviation > 1e-9 else 0 for value in values])
    return [max(own) for own in zip(*scores, strict=True)]


def p_value(observed, draws):
    return (1 + sum(draw >= observed - 1e-9 for draw in draws)) / (1 + len(draws))
