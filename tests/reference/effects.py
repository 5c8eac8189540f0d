"""Effects by one deletion at a time, and a logistic regression by a general optimiser."""

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit

from attendb.models.attention.probe import Probe
from attendb.models.history import History


def logits(model, item):
    inputs = {name: torch.tensor(x)[None] for name, x in model.encode(item).inputs.items()}
    with torch.no_grad():
        return model.eval()(inputs, torch.ones(next(iter(inputs.values())).shape[:2], dtype=bool), Probe())[0]


def effects(model, history, targets, pool=None, references=None, cut=lambda history: history):
    """{(source, target): effect}. With a `pool`, the model is a softmax over those codes."""
    held, references = {code for visit in history.visits for code in visit}, references or {}
    now = history.ages[-1] if history.now is None else history.now
    history = cut(history)

    def answers(visits):
        kept = [(visit, age) for visit, age in zip(visits, history.ages, strict=True) if visit]
        if not kept:
            return None
        found = logits(model, History(*map(list, zip(*kept, strict=True)), history.sex, now)).double()
        found = dict(zip(model.labels, found.tolist(), strict=True))
        shift = np.log(sum(np.exp(found[code]) for code in pool if code not in held)) if pool else 0
        return {target: found[target] - shift for target in targets if target not in held}

    intact, result = answers(history.visits), {}
    for source in held - set(references.values()):
        instead = [references[source]] if source in references else []
        deleted = answers(
            [
                [x for code in visit for x in (instead if code == source else [code])]
                for visit in history.visits
            ]
        )
        result |= {(source, target): intact[target] - deleted[target] for target in deleted or ()}
    return result


def logistic(design, y, offset, clusters):
    """The last coefficient, its plain and its clustered standard error, and the log-likelihood."""

    def loss(b):
        linear = offset + design @ b
        return np.logaddexp(0, linear).sum() - y @ linear, design.T @ (expit(linear) - y)

    best = minimize(loss, np.zeros(design.shape[1]), jac=True, method="BFGS")
    p = expit(offset + design @ best.x)
    bread = np.linalg.pinv(design.T * (p * (1 - p)) @ design)
    scores = np.column_stack([np.bincount(clusters, column * (y - p)) for column in design.T])
    return best.x[-1], np.sqrt(bread[-1, -1]), np.sqrt((bread @ scores.T @ scores @ bread)[-1, -1]), -best.fun
