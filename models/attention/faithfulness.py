"""Does the prediction move when what the audit points to is taken away?"""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from attendb.models.attention.batches import Batch, in_batches, predict_logits
from attendb.models.attention.capture import unit_pairs
from attendb.models.attention.encoded import Encoded
from attendb.models.attention.lenses import between_units, membership
from attendb.models.attention.model import AuditedModel
from attendb.models.attention.probe import Probe

STRONGEST_SHARE = 0.2
RANDOM_DRAWS = 3
MOST_REMOVALS = 16

Kind = Literal["strongest edges", "random edges", "all edges", "token"]
_RANDOM: Kind = "random edges"
_MASKINGS: list[Kind] = ["all edges", "strongest edges", *[_RANDOM] * RANDOM_DRAWS]


@dataclass(frozen=True)
class Trial:
    """One run of one sequence with something taken away."""

    sequence: int
    kind: Kind
    size: int
    """How many edges or tokens were taken away."""
    token: str | None
    change: float
    """The TVD from the intact output; for a multi-label model, the distance in the target's probability."""
    drop: float
    """The original target's probability, intact less altered."""
    moved: bool
    """Whether any logit changed at all, which a saturated probability could hide."""


def mask_edges(
    model: AuditedModel, sequences: Sequence[Encoded], targets: Sequence[int], layer: int, seed: int
) -> list[Trial]:
    """Mask, in every head of `layer`, each sequence's strongest edges, as many random ones, and all.

    An edge joins two different units. Its attention goes to the source's other targets, as under any mask.
    A model whose attention cannot be masked gives no trials.
    """
    layer = model.layer_index(layer)
    trials: dict[int, list[Trial]] = {}

    def work(rows: list[int], batch: Batch) -> None:
        # The intact run takes the masked runs' code path, so that no effect is exactly no change.
        nothing = torch.zeros_like(batch.mask[:, None] & batch.mask[..., None])
        probe = Probe([layer], {layer: nothing})
        intact = batch.logits(model, probe)
        members = membership(batch.units)
        weights = between_units(probe.weights[layer].mean(1), members).cpu().numpy()
        chosen = np.zeros((len(_MASKINGS), *weights.shape), dtype=np.float32)
        for index, row in enumerate(rows):
            source, target = unit_pairs(len(sequences[row].tokens), model.causal)
            source, target = source[source != target], target[source != target]
            count, rng = math.ceil(STRONGEST_SHARE * len(source)), _generator(sequences[row], seed)
            strongest = np.argsort(-weights[index, source, target], kind="stable")[:count]
            draws = [rng.permutation(len(source))[:count] for _ in range(RANDOM_DRAWS)]
            for masking, edges in enumerate([np.arange(len(source)), strongest, *draws]):
                chosen[masking, index, source[edges], target[edges]] = 1
        found: dict[int, list[Trial]] = {row: [] for row in rows}
        for kind, pairs in zip(_MASKINGS, torch.from_numpy(chosen).to(model.device), strict=True):
            blocked = members.mT @ pairs @ members > 0
            probe = Probe([layer], {layer: blocked})
            altered = batch.logits(model, probe)
            if probe.weights[layer].sum(1)[blocked].any():
                return
            effects = _effects(model, intact, altered, [targets[row] for row in rows])
            for row, size, effect in zip(rows, pairs.sum((1, 2)).int().tolist(), effects, strict=True):
                if size:
                    found[row].append(Trial(row, kind, size, None, *effect))
        trials.update(found)

    in_batches(model, sequences, None, work)
    return [trial for row in sorted(trials) for trial in trials[row]]


def remove_tokens(
    model: AuditedModel, sequences: Sequence[Encoded], targets: Sequence[int], seed: int
) -> list[Trial]:
    """Take out one unit at a time: each of a sequence's, or a random MOST_REMOVALS of them."""
    cases = [
        (row, unit)
        for row, sequence in enumerate(sequences)
        if len(sequence.tokens) > 1
        for unit in sorted(
            _generator(sequence, seed).permutation(len(sequence.tokens))[:MOST_REMOVALS].tolist()
        )
    ]
    rows = [row for row, _ in cases]
    altered = predict_logits(model, [sequences[row].without(unit) for row, unit in cases])
    effects = _effects(model, predict_logits(model, sequences)[rows], altered, [targets[row] for row in rows])
    return [
        Trial(row, "token", 1, sequences[row].tokens[unit], *effect)
        for (row, unit), effect in zip(cases, effects, strict=True)
    ]


def _generator(sequence: Encoded, seed: int) -> np.random.Generator:
    """Seeded by the sequence itself, so that its companions do not change its draws."""
    return np.random.default_rng([seed % 2**64, zlib.crc32(repr(list(sequence.tokens)).encode())])


def _effects(
    model: AuditedModel, intact: Tensor, altered: Tensor, targets: list[int]
) -> list[tuple[float, float, bool]]:
    difference = model.probabilities(intact.double()) - model.probabilities(altered.double())
    drop = difference[list(range(len(targets))), targets]
    change = drop.abs() if model.multi_label else difference.abs().sum(1) / 2
    return list(zip(change.tolist(), drop.tolist(), (intact != altered).any(1).tolist(), strict=True))
