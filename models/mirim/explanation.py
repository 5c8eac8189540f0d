"""Answers for new texts, each with what becomes of it when a module's knowledge is taken away."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import torch

from attendb.models.mirim.ablation import total_variation
from attendb.models.mirim.document import Document, Span
from attendb.models.mirim.inference import Run, by_token, runs
from attendb.models.mirim.knowledge import StandIns, scores_without
from attendb.models.mirim.network import Mirim
from attendb.models.mirim.tags import covered
from attendb.models.progress import silent


class Reliance(NamedTuple):
    """What one module did for one answer."""

    module: str
    positions: list[int]
    """The tokens of the span or text on which it was active, the most strongly selected first."""
    tvd: float
    """How far taking its knowledge away moves the label's distribution, or on average that of the span's tags."""
    needed: bool
    """Whether the answer is lost that way."""


class Answer(NamedTuple):
    document: int
    label: str
    probability: float | None
    span: Span | None
    reliances: list[Reliance]
    """For every module, the largest TVD first."""


@torch.no_grad()
def explain_mirim(model: Mirim, documents: Sequence[Document], stand_ins: StandIns) -> list[Answer]:
    """Each text's label, or each span found in it, in the order of the texts."""
    answers = [
        answer
        for run in runs(model, model.examples(documents, silent))
        for answer in _answers(model, run, stand_ins)
    ]
    return sorted(answers, key=lambda answer: answer.document)


def _answers(model: Mirim, run: Run, stand_ins: StandIns) -> Iterator[Answer]:
    names, present = [module.name for module in model.config.modules], run.drive.present
    tvds, remaining = [], []
    for module in range(len(names)):
        scores = scores_without(model, run, module, stand_ins)
        tvds.append(total_variation(scores, run.scores).cpu().numpy())  # (B, T), or (B, 1) for a label
        remaining.append(model.head.decode(scores, run.documents))
    # (B, T, M): the selection where the module was active in some direction, else -1
    selected = by_token(model, run.trace.selection.where(run.trace.active, -1.0), present).max(1)

    def reliances(row: int, positions: Sequence[int], span: Span | None) -> list[Reliance]:
        found = []
        for module, name in enumerate(names):
            strength, without = selected[row, :, module], remaining[module][row]
            read = sorted((p for p in positions if strength[p] >= 0), key=lambda p: -strength[p])
            tvd = float(tvds[module][row, list(positions) if span else [0]].mean())
            found.append(
                Reliance(name, read, tvd, span not in without if span else without != run.answers[row])
            )
        return sorted(found, key=lambda reliance: -reliance.tvd)

    for row, (index, document) in enumerate(zip(run.indices.tolist(), run.documents, strict=True)):
        if model.config.task == "tagging":
            for span in run.answers[row]:
                yield Answer(index, span.label, None, span, reliances(row, covered(document, span), span))
        else:
            probability = float(run.scores[row, 0].softmax(-1).max())
            yield Answer(
                index, run.answers[row], probability, None, reliances(row, range(len(document.tokens)), None)
            )
