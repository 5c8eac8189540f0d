"""Statistics by pair with dicts, sets and the standard library."""

import math
import statistics
from collections import defaultdict


def quantile(values, share):
    ordered = sorted(values)
    place = share * (len(ordered) - 1)
    below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
    return below + (above - below) * (place - math.floor(place))


def by_pair(triplets, min_pathways, statistic=statistics.median):
    """{(source, target): (weight, n_pathways)} from rows of pathway, source, target and weight."""
    weights, pathways = defaultdict(list), defaultdict(set)
    for pathway, source, target, weight in triplets:
        pair = source, target
        weights[pair].append(weight)
        pathways[pair].add(pathway)
    return {
        pair: (statistic(values), len(pathways[pair]))
        for pair, values in weights.items()
        if len(pathways[pair]) >= min_pathways
    }
