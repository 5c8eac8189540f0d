"""Predictions for new sequences, each with the tokens that it rested on."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from attendb.models.attention.capture import CaptureSettings, capture
from attendb.models.attention.model import AuditedModel
from attendb.models.effects.deletion import Deletions
from attendb.models.effects.families import family_logits
from attendb.models.effects.outputs import Outputs


@dataclass(frozen=True)
class Explained:
    sequence: int
    rank: int
    label: str
    probability: float
    tokens: list[tuple[str, float]]
    """Each distinct token with its largest gradient for this label, the largest first."""
    sources: list[tuple[str, float]]
    """Each with its signed effect on this label, the strongest first."""


def explain(
    model: AuditedModel, inputs: Sequence[Deletions], outputs: Outputs, wanted: int | Sequence[str]
) -> list[Explained]:
    """The `wanted` labels of each input, or that many of the likeliest, in order."""
    logits = family_logits(model, [each.sequences for each in inputs]).split(
        [len(each.sequences) for each in inputs]
    )
    asked = [
        (row, rank, label)
        for row, own in enumerate(logits)
        for rank, label in enumerate(own[0].argsort(descending=True, stable=True).tolist(), 1)
        if (rank <= wanted if isinstance(wanted, int) else model.labels[label] in wanted)
    ]
    captured = capture(
        model,
        [inputs[row].sequences[0] for row, _, _ in asked],
        [[label] for _, _, label in asked],
        CaptureSettings(top_k=len(model.labels)),
    )

    def sources(row: int, label: str) -> list[tuple[str, float]]:
        """A label that the history holds is explained too, as one that comes again."""
        if label not in outputs.columns:
            return []
        answers = replace(outputs, targets=[label]).answers(logits[row], [set(inputs[row].held) - {label}])[
            :, 0
        ]
        found = [(source, float(answers[0] - answers[place])) for source, place in inputs[row].places.items()]
        return sorted((pair for pair in found if pair[1]), key=lambda pair: -abs(pair[1]))

    gradients: list[dict[str, float]] = [{} for _ in asked]
    units = captured.units
    for index in (-units.gradient).argsort(kind="stable").tolist():
        gradients[units.sequence[index]].setdefault(units.token[index], float(units.gradient[index]))
    return [
        Explained(
            row, rank, model.labels[label], probability, list(own.items()), sources(row, model.labels[label])
        )
        for (row, rank, label), probability, own in zip(
            asked, captured.sequences.probability.tolist(), gradients, strict=True
        )
    ]
