"""Leave-one-out cases, modules switched off everywhere, and the random-schedule control."""

import hashlib
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attendb.models.mirim.document import OUTCOMES, Ablation, Columns, Document
from attendb.models.mirim.inference import (
    PredictionLog,
    Run,
    by_token,
    replayed_scores,
    runs,
    scores_switched_off,
    token_rows,
)
from attendb.models.mirim.leave_one_out import classification_changes, tagging_changes
from attendb.models.mirim.network import Mirim
from attendb.models.mirim.tables import Table
from attendb.models.mirim.tags import covered
from attendb.models.progress import Progress, silent

COUNTS = ("tp", "fp", "fn")


def total_variation(scores: Tensor, other: Tensor) -> Tensor:
    """Equation 5, between the softmax distributions of two sets of scores."""
    return (scores.softmax(-1) - other.softmax(-1)).abs().sum(-1) / 2


@torch.no_grad()
def ablate_mirim(
    model: Mirim, documents: Sequence[Document], *, seed: int, progress: Progress = silent
) -> Ablation:
    """A document's results do not depend on which others come with it."""
    predictions = PredictionLog(model)
    totals = Table("document tp fp fn random_tvd random_tp random_fp random_fn")
    tokens = Table("document position outcome")
    cases = Table("document direction position module tvd")
    counts = Table("document direction position module tp fp fn")
    module_off = Table("document module tp fp fn")
    for run in runs(model, model.examples(documents, progress)):
        predictions.add(run)
        totals.add(document=run.indices, **_counts(model, run, run.scores), **_control(model, run, seed))
        for index, document, answer in zip(run.indices, run.documents, run.answers, strict=True):
            outcome = _outcomes(model, answer, document)
            tokens.add(document=index, position=np.arange(len(outcome)), outcome=outcome)
        tvds, case_counts = leave_one_out(model, run, progress)
        cases.add(**tvds)
        for rows in case_counts:
            counts.add(**rows)
        for module in range(len(model.sources)):
            off = _counts(model, run, scores_switched_off(model, run, module))
            module_off.add(document=run.indices, module=module, **off)
    tables = (totals, tokens, cases, counts, module_off)
    return Ablation(predictions.finish(), *(table.columns() for table in tables))


def leave_one_out(
    model: Mirim, run: Run, progress: Progress = silent
) -> tuple[Columns, list[dict[str, Any]]]:
    """The rows of `Ablation.cases` and of `Ablation.counts` for one batch."""
    tagging, present = model.config.task == "tagging", run.drive.present
    if tagging:
        changes = tagging_changes(model, run.drive, run.trace)
    else:
        changes = classification_changes(model, run.drive, run.trace, progress)
    ordered = np.stack([by_token(model, change, present) for change in changes.unbind(-1)], -1)
    intact = run.scores.cpu()[:, None, :, None]
    scores = intact + torch.from_numpy(ordered)  # (B, D, T, M, outputs)
    active = by_token(model, run.trace.active, present)
    cases = token_rows(run, active, tvd=total_variation(scores, intact).numpy())
    if not tagging:
        # A document has few possible answers, so count each once and look the cases up.
        table = np.array([[model.counts(label, d) for label in model.head.labels] for d in run.documents])
        found = table[np.arange(len(table))[:, None, None, None], scores.argmax(-1).numpy()]
        return cases, [token_rows(run, active, **dict(zip(COUNTS, np.moveaxis(found, -1, 0), strict=True)))]
    rows = []
    for direction, module in np.ndindex(model.cell.directions, len(model.sources)):
        took_part = active[:, direction, :, module].any(1)
        columns = {"document": run.indices} | _counts(model, run, scores[:, direction, :, module])
        keys = {"direction": direction, "position": -1, "module": module}
        rows.append(keys | {name: values[took_part] for name, values in columns.items()})
    return cases, rows


def _counts(model: Mirim, run: Run, scores: Tensor, prefix: str = "") -> dict[str, Any]:
    found = np.array([*map(model.counts, model.head.decode(scores, run.documents), run.documents)])
    return {prefix + name: values for name, values in zip(COUNTS, found.T, strict=True)}


def random_schedule(model: Mirim, document: Document, seed: int) -> Tensor:
    """(G, tokens): k modules drawn for each token and direction, from the seed and the text alone."""
    digest = hashlib.sha256(repr((seed, list(document.tokens))).encode()).digest()
    shape = (model.cell.directions, len(model.sources), len(document.tokens))
    draws = np.random.default_rng(int.from_bytes(digest)).random(shape)
    return torch.from_numpy(draws.argsort(1) < model.config.k).flatten(0, 1)


def _control(model: Mirim, run: Run, seed: int) -> dict[str, Any]:
    schedule = torch.zeros(run.trace.active.shape, dtype=torch.bool)
    for column, document in enumerate(run.documents):
        schedule[:, : len(document.tokens), column] = random_schedule(model, document, seed)
    scores = replayed_scores(model, run, schedule.to(model.device))
    judged = run.drive.present.T[:, : scores.shape[1]]
    tvd = (total_variation(scores, run.scores) * judged).sum(1) / judged.sum(1).clamp(min=1)
    return {"random_tvd": tvd.cpu().numpy()} | _counts(model, run, scores, "random_")


def _outcomes(model: Mirim, answer: Any, document: Document) -> Any:
    """Where a false prediction and a missed mention share a token, the prediction decides."""
    predicted, gold = model.head.claims(answer, document)
    outcome = np.zeros(len(document.tokens), dtype=np.int8)
    kinds = {"false negative": gold - predicted, "false positive": predicted - gold}
    for name, claims in (kinds | {"true positive": predicted & gold}).items():
        for claim in claims:
            where = covered(document, claim) if model.config.task == "tagging" else slice(None)
            outcome[where] = OUTCOMES.index(name)
    return outcome
