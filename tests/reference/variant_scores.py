"""The scores of a variant and their paired interval, by sets and loops."""

import hashlib

import numpy as np


def draw(*parts):
    return int(hashlib.md5(":".join(map(str, parts)).encode()).hexdigest()[:13], 16) / 2**52


def f1(predicted, gold, pathways):
    """Both map a pathway to a set of answers. A pathway counts as often as it is listed."""
    size = sum(len(predicted[p]) + len(gold[p]) for p in pathways)
    return 2 * sum(len(predicted[p] & gold[p]) for p in pathways) / size if size else 0.0


def paired(variant, whole, gold, resamples):
    """The mean difference and its percentile interval. `variant` and `whole` have an entry for each seed."""
    pathways, seeds = sorted(gold, key=lambda pathway: draw(0, "bunch", pathway)), range(len(whole))

    def difference(pathways, seeds):
        return np.mean([f1(variant[s], gold, pathways) - f1(whole[s], gold, pathways) for s in seeds])

    found = [
        difference(
            [pathways[int(len(pathways) * draw(0, resample, n))] for n in range(len(pathways))],
            [int(len(seeds) * draw(0, -resample, n)) for n in seeds],
        )
        for resample in range(1, resamples + 1)
    ]
    return difference(pathways, seeds), *np.quantile(found, [0.025, 0.975])
