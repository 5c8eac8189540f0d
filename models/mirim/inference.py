"""Predictions, activations and scores of a trained model."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attendb.models.mirim.cell import Drive, Trace
from attendb.models.mirim.document import Columns, Document, Predictions
from attendb.models.mirim.network import Example, Mirim, batches
from attendb.models.mirim.scores import pooled
from attendb.models.mirim.tables import Table
from attendb.models.progress import Progress, silent

BATCH_TOKENS = 4096


@dataclass(frozen=True)
class Run:
    """One batch, run under the hard top-k rule."""

    indices: Any
    documents: Sequence[Document]
    inputs: Sequence[Tensor]
    drive: Drive
    trace: Trace
    scores: Tensor
    answers: Sequence[Any]


@torch.no_grad()
def runs(model: Mirim, examples: Sequence[Example]) -> Iterator[Run]:
    for batch in batches(examples, BATCH_TOKENS):
        documents, inputs = [example.document for example in batch], model.inputs(batch)
        drive = model.drive(inputs, [len(example) for example in batch])
        trace = model.cell(drive, model.config.k)
        scores = model.scores(trace, drive.present)
        indices = np.array([example.index for example in batch])
        yield Run(indices, documents, inputs, drive, trace, scores, model.head.decode(scores, documents))


def evaluate(model: Mirim, examples: Sequence[Example]) -> tuple[dict[str, float], list[float]]:
    """The scores, and the share of tokens on which each module is active."""
    answers: list[Any] = []
    documents: list[Document] = []
    active = torch.zeros(len(model.sources))
    for run in runs(model, examples):
        answers += run.answers
        documents += run.documents
        active += run.trace.active.unflatten(0, (model.cell.directions, -1)).sum((0, 2, 3)).cpu()
    scores = pooled(map(model.counts, answers, documents)) | model.head.further_scores(answers, documents)
    return scores, (model.config.k * active / active.sum().clamp(min=1)).tolist()


def score_mirim(model: Mirim, documents: Sequence[Document], progress: Progress = silent) -> dict[str, float]:
    """Strict `precision`, `recall` and `f1`, and the further scores that suit the task."""
    return evaluate(model, model.examples(documents, progress))[0]


def replayed_scores(model: Mirim, run: Run, schedule: Tensor) -> Tensor:
    return model.scores(model.cell.replay(run.drive, schedule), run.drive.present)


def scores_switched_off(model: Mirim, run: Run, module: int) -> Tensor:
    """With one module off on every token, and all other activity as logged."""
    schedule = run.trace.active.clone()
    schedule[module :: len(model.sources)] = False
    return replayed_scores(model, run, schedule)


def by_token(model: Mirim, values: Tensor, present: Tensor) -> Any:
    """(G, T, B) values in the order of reading, as a (B, D, T, M) array in the order of the text."""
    grouped = values.unflatten(0, (model.cell.directions, -1)).permute(0, 2, 3, 1)
    return model.by_position(grouped, present).permute(2, 0, 1, 3).cpu().numpy()


def token_rows(run: Run, chosen: Any, **values: Any) -> Columns:
    """A row for each true entry of `chosen`, with its `values`; all are laid out as `by_token` does."""
    document, direction, position, module = where = np.nonzero(chosen)
    keys = {"document": run.indices[document], "direction": direction, "position": position, "module": module}
    return keys | {name: array[where] for name, array in values.items()}


class PredictionLog:
    def __init__(self, model: Mirim) -> None:
        self.model = model
        self.labels = Table("document label probability")
        self.activations = Table("document direction position module selection active")

    def add(self, run: Run) -> None:
        present = run.drive.present
        real, selection, active = (
            by_token(self.model, values, present)
            for values in (present.expand_as(run.trace.active), run.trace.selection, run.trace.active)
        )
        self.activations.add(**token_rows(run, real, selection=selection, active=active))
        if self.model.config.task == "classification":
            probability = run.scores[:, 0].softmax(-1).amax(-1).cpu().numpy()
            self.labels.add(document=run.indices, label=run.answers, probability=probability)

    def finish(self) -> Predictions:
        return Predictions(self.labels.columns(), self.activations.columns())
