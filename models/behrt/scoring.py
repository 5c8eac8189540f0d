"""How well a model predicts next visits, beside always predicting the most frequent codes."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from attendb.models.attention.batches import predict_logits
from attendb.models.attention.model import AuditedModel
from attendb.models.behrt.inference import Behrt
from attendb.models.behrt.vocabulary import next_visit_frequencies
from attendb.models.history import MIN_HISTORY, History

SCORED_VISITS = 4
RECALL_AT = (2, 10)
METRICS = ("aps", "auroc", *(f"recall_at_{k}" for k in RECALL_AT))
CHUNK = 1024


def next_visits(history: History) -> Iterator[tuple[History, Sequence[str]]]:
    """Up to SCORED_VISITS evenly spaced visits of a patient, each with the history before it."""
    later = len(history.visits) - MIN_HISTORY
    count = min(later, SCORED_VISITS)
    for step in range(count):
        visit = MIN_HISTORY + (2 * step + 1) * later // (2 * count)
        yield history.before(visit), history.visits[visit]


def score_behrt(model: AuditedModel, histories: Sequence[History]) -> dict[str, float]:
    """METRICS averaged over next visits, the same as `baseline_*`, `n_visits` and `n_pathways`; or nothing."""
    totals = history_totals(model, histories)
    visits = totals.pop("n_visits")
    if not visits.any():
        return {}
    sizes = {"n_visits": float(visits.sum()), "n_pathways": float(np.count_nonzero(visits))}
    return {name: float(total.sum() / visits.sum()) for name, total in totals.items()} | sizes


def history_totals(model: AuditedModel, histories: Sequence[History]) -> dict[str, NDArray[np.float64]]:
    """For each history, the sums of METRICS and of `baseline_*` over its next visits, and `n_visits`.

    Codes that the model cannot predict are left out. Where the training frequencies are unknown, as for an
    imported model, the baseline takes those of `histories`, which flatters the baseline.
    """
    known = model.vocabulary.frequencies if isinstance(model, Behrt) else None
    frequencies = torch.tensor(known or next_visit_frequencies(map(model.binned, histories), model.labels))
    index = {label: number for number, label in enumerate(model.labels)}
    usable = (
        (patient, model.encode(past), labels)
        for patient, history in enumerate(histories)
        for past, codes in next_visits(model.binned(history))
        if 0 < len(labels := [index[code] for code in index.keys() & codes]) < len(index)
    )
    names = [*METRICS, *(f"baseline_{name}" for name in METRICS), "n_visits"]
    totals = np.zeros((len(histories), len(names)))
    while chunk := list(islice(usable, CHUNK)):
        patients, pasts, true_labels = zip(*chunk, strict=True)
        truth = multi_hot(true_labels, len(index))
        logits = predict_logits(model, pasts)
        metrics = [ranking_metrics(x, truth).numpy() for x in (logits, frequencies.expand_as(logits))]
        np.add.at(totals, list(patients), np.column_stack([*metrics, np.ones(len(chunk))]))
    return dict(zip(names, totals.T, strict=True))


def multi_hot(labels: Sequence[Sequence[int]], n_labels: int) -> Tensor:
    truth = torch.zeros(len(labels), n_labels, dtype=torch.bool)
    truth[[row for row, own in enumerate(labels) for _ in own], [x for own in labels for x in own]] = True
    return truth


def ranking_metrics(scores: Tensor, truth: Tensor) -> Tensor:
    """[row, metric]. Equal to scikit-learn's per-sample scores, which take a Python call for every row."""
    rows, labels = truth.nonzero(as_tuple=True)
    others, relevant, own = scores[rows], truth[rows], scores[rows, labels, None]  # one line per true label
    above, tied = others > own, others == own
    n_above, n_tied = above.sum(1).double(), tied.sum(1).double()
    true_above, true_tied = (above & relevant).sum(1), (tied & relevant).sum(1)
    n_true = truth.sum(1)
    precision = (true_above + true_tied) / (n_above + n_tied)
    beaten = (n_above - true_above + (n_tied - true_tied) / 2) / (truth.shape[1] - n_true[rows])
    recalls = [((k - n_above) / n_tied).clamp(0, 1) for k in RECALL_AT]  # ties share the places left
    each = torch.stack([precision, 1 - beaten, *recalls], 1)
    return each.new_zeros(len(truth), len(METRICS)).index_add(0, rows, each) / n_true[:, None]
