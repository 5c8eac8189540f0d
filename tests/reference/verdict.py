"""Lift, the baselines and the test statistic, in plain Python.

Triplets are (sequence, pathway, source, target, weight).
"""

from collections import defaultdict
from statistics import fmean, median, pstdev

import numpy as np
from scipy.stats import t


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


def ratio(ends, lift, confirmed, covariate=None):
    """The ratio, its interval and its one-sided bound: least squares on dummies, with the cluster sandwich."""
    columns = [confirmed, *([] if covariate is None else [covariate])]
    columns += [ends[:, side] == token for side in (0, 1) for token in np.unique(ends)]
    x, y = np.array(columns, float).T, np.log(lift)
    bread = np.linalg.pinv(x.T @ x, 1e-10)
    slopes = bread @ x.T @ y
    scores, answers = defaultdict(float), defaultdict(set)
    for edge, row, residual, answer in zip(ends, x, y - x @ slopes, confirmed, strict=True):
        scores[frozenset(edge)] += row * residual
        answers[answer].add(frozenset(edge))
    meat = sum(np.outer(score, score) for score in scores.values())
    free = len(y) - np.linalg.matrix_rank(x)
    variance = (bread @ meat @ bread)[0, 0] * len(scores) / (len(scores) - 1) * (len(y) - 1) / free
    degrees = min(len(answers[True]) - 1, len(answers[False]) - 1, free // 2)
    return np.exp(slopes[0] + np.sqrt(variance) * t.ppf([0.5, 0.025, 0.975, 0.05], degrees))
