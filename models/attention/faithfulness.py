"""Does the prediction move when what the audit points to is taken away?"""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from attendb.errors import InputError
from attendb.models.attention.batches import Batch, in_batches, predict_logits
from attendb.models.attention.capture import CaptureSettings, capture, unit_pairs
from attendb.models.attention.encoded import Encoded
from attendb.models.attention.lenses import between_units, membership
from attendb.models.attention.model import AuditedModel
from attendb.models.attention.probe import Probe

STRONGEST_SHARE = 0.2
RANDOM_DRAWS = 3

Removed = Literal["strongest edges", "random edges", "all edges", "token", "random token"]
_RANDOM: Removed = "random edges"
_MASKINGS: list[Removed] = ["all edges", "strongest edges", *[_RANDOM] * RANDOM_DRAWS]


@dataclass(frozen=True)
class Trial:
    """One run of one sequence with something taken away."""

    sequence: int
    position: int | None
    """That of the token under test; None for edges."""
    removed: Removed
    n_removed: int
    change: float
    """The TVD from the intact output; for a multi-label model, the distance in the target's probability."""
    target_drop: float
    """The original target's probability, intact less altered."""
    moved: bool
    """Whether any logit changed at all, which a saturated probability could hide."""


def mask_edges(
    model: AuditedModel, sequences: Sequence[Encoded], targets: Sequence[int], layer: int, seed: int
) -> list[Trial] | None:
    """Mask, in every head of `layer`, each sequence's strongest edges, as many random ones, and all.

    An edge joins two different units. Its attention goes to the source's other targets, as under any mask.
    Returns None for a model whose attention cannot be masked.
    """
    layer = model.layer_index(layer)
    trials: dict[tuple[int, int], Trial] = {}
    unmasked: list[int] = []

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
        for masking, pairs in enumerate(torch.from_numpy(chosen).to(model.device)):
            blocked = members.mT @ pairs @ members > 0
            probe = Probe([layer], {layer: blocked})
            altered = batch.logits(model, probe)
            if probe.weights[layer].sum(1)[blocked].any():
                unmasked.extend(rows)
                return
            effects = _effects(model, intact, altered, [targets[row] for row in rows])
            for row, size, effect in zip(rows, pairs.sum((1, 2)).int().tolist(), effects, strict=True):
                if size:
                    trials[row, masking] = Trial(row, None, _MASKINGS[masking], size, *effect)

    in_batches(model, sequences, None, work)
    return None if unmasked else [trials[key] for key in sorted(trials)]


def has_no_gradient(
    model: AuditedModel, sequences: Sequence[Encoded], targets: Sequence[int], layer: int
) -> bool:
    """Whether attention between units is known to be cut off from the logits; for what cannot be masked."""
    settings = CaptureSettings(top_k=len(model.labels), lenses=["attention x gradient"])
    try:
        lenses = capture(model, sequences, [[target] for target in targets], settings).triplets.lenses
    except InputError:  # it reports copies of its weights
        return False
    return bool(lenses) and not lenses[f"attention x gradient layer {model.layer_index(layer)}"].any()


def remove_tokens(
    model: AuditedModel,
    sequences: Sequence[Encoded],
    targets: Sequence[int],
    positions: Sequence[Sequence[int]],
    seed: int,
) -> list[Trial]:
    """Take out the unit at each of a sequence's `positions`; and in its stead, one by one, random others."""
    cases: list[tuple[int, int, Removed, int]] = []
    for row, sequence in enumerate(sequences):
        for position in positions[row] if len(sequence.tokens) > 1 else ():
            unit = int(sequence.units[position])
            others = np.delete(np.arange(len(sequence.tokens)), unit)
            drawn = _generator(sequence, seed, position).choice(others, RANDOM_DRAWS).tolist()
            cases += [(row, position, "token", unit), *((row, position, "random token", x) for x in drawn)]
    runs = sorted({(row, unit) for row, _, _, unit in cases})
    rows = sorted({row for row, _ in runs})
    intact = predict_logits(model, [sequences[row] for row in rows])[[rows.index(row) for row, _ in runs]]
    altered = predict_logits(model, [sequences[row].without(unit) for row, unit in runs])
    found = _effects(model, intact, altered, [targets[row] for row, _ in runs])
    effects = dict(zip(runs, found, strict=True))
    return [Trial(row, position, removed, 1, *effects[row, unit]) for row, position, removed, unit in cases]


def _generator(sequence: Encoded, *seeds: int) -> np.random.Generator:
    """Seeded by the sequence itself, so that its companions do not change its draws."""
    return np.random.default_rng([*seeds, zlib.crc32(repr(list(sequence.tokens)).encode())])


def _effects(
    model: AuditedModel, intact: Tensor, altered: Tensor, targets: list[int]
) -> list[tuple[float, float, bool]]:
    difference = model.probabilities(intact.double()) - model.probabilities(altered.double())
    drop = difference[list(range(len(targets))), targets]
    change = drop.abs() if model.multi_label else difference.abs().sum(1) / 2
    return list(zip(change.tolist(), drop.tolist(), (intact != altered).any(1).tolist(), strict=True))


def edges_matter(model: AuditedModel, sequences: Sequence[Encoded], layer: int) -> bool:
    """False if no logit depends on the attention between units in `layer`, as in the last layer below a CLS head."""
    targets = [0] * len(sequences)
    trials = mask_edges(model, sequences, targets, layer, seed=0)
    if trials is None:
        return not has_no_gradient(model, sequences, targets, layer)
    return any(trial.moved for trial in trials)
