"""Predictions for new sequences, each with the tokens that it rested on."""

from collections.abc import Sequence
from dataclasses import dataclass

from attendb.models.attention.batches import predict_logits
from attendb.models.attention.capture import CaptureSettings, capture
from attendb.models.attention.encoded import Encoded
from attendb.models.attention.model import AuditedModel


@dataclass(frozen=True)
class Explained:
    sequence: int
    rank: int
    label: str
    probability: float
    tokens: list[tuple[str, float]]
    """Each distinct token with its largest gradient for this label, the largest first."""


def explain(model: AuditedModel, sequences: Sequence[Encoded], top_k: int) -> list[Explained]:
    """The `top_k` labels of each sequence, in order."""
    best = predict_logits(model, sequences).argsort(dim=1, descending=True, stable=True)[:, :top_k].tolist()
    asked = [(row, rank, label) for row, labels in enumerate(best) for rank, label in enumerate(labels, 1)]
    captured = capture(
        model,
        [sequences[row] for row, _, _ in asked],
        [[label] for _, _, label in asked],
        CaptureSettings(top_k=len(model.labels)),
    )
    gradients: list[dict[str, float]] = [{} for _ in asked]
    units = captured.units
    for index in (-units.gradient).argsort(kind="stable").tolist():
        gradients[units.sequence[index]].setdefault(units.token[index], float(units.gradient[index]))
    return [
        Explained(row, rank, model.labels[label], probability, list(own.items()))
        for (row, rank, label), probability, own in zip(
            asked, captured.sequences.probability.tolist(), gradients, strict=True
        )
    ]
