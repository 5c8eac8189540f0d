"""The ablation views' figures, by loops over what the model gave back for one document at a time."""

from collections import defaultdict
from statistics import mean

import numpy as np

from attendb.models.mirim.document import OUTCOMES


def records(columns):
    return [dict(zip(columns, values, strict=True)) for values in zip(*columns.values(), strict=True)]


def counts(row, prefix=""):
    return np.array([row[prefix + name] for name in ("tp", "fp", "fn")], dtype=float)


def f1(rows):
    tp, fp, fn = sum(rows)
    return 2 * tp / (2 * tp + fp + fn)


def share(flags):
    flags = [*map(float, flags)]
    return mean(flags) if flags else None


def summary(ablations, module):
    """n_cases, mean_tvd, delta_f1, delta_f1_off"""
    intact, ablated, off, tvds = [], [], [], []
    for ablation in ablations:
        intact.append(counts(records(ablation.documents)[0]))
        cases = [counts(row) for row in records(ablation.counts) if row["module"] == module]
        ablated.append(sum(cases) / len(cases) if cases else intact[-1])
        off += [counts(row) for row in records(ablation.module_off) if row["module"] == module]
        tvds += [row["tvd"] for row in records(ablation.cases) if row["module"] == module]
    return len(tvds), share(tvds), f1(ablated) - f1(intact), f1(off) - f1(intact)


def control(ablations):
    """mean_tvd, delta_f1"""
    rows = [records(ablation.documents)[0] for ablation in ablations]
    change = f1(counts(row, "random_") for row in rows) - f1(map(counts, rows))
    return share(row["random_tvd"] for row in rows), change


def steps(ablations, documents):
    """For each token and direction: the direction, the active modules, the gazetteers that match, the outcome."""
    for ablation, document in zip(ablations, documents, strict=True):
        active = defaultdict(set)
        for row in records(ablation.predictions.activations):
            if row["active"]:
                active[row["direction"], row["position"]].add(row["module"])
        for (direction, position), modules in active.items():
            hits = {name for name, row in document.hits.items() if row[position]}
            yield direction, modules, hits, OUTCOMES[ablation.tokens["outcome"][position]]
