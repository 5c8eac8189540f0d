"""The logits of many sequences that differ little from each other."""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor

from attendb.errors import InputError
from attendb.models.attention.batches import Batch
from attendb.models.attention.model import AuditedModel
from attendb.models.attention.parallel import in_parallel, side_by_side
from attendb.models.attention.probe import Probe
from attendb.models.effects.tree import Family, Tree

# Positions in a tree, counted as if nothing were shared, since attention still sees them all.
TREE_POSITIONS = {"cpu": 3000, "cuda": 200_000}


def family_logits(model: AuditedModel, families: Sequence[Family], batch_size: int | None = None) -> Tensor:
    """[sequence, label] on the CPU, family after family.

    A causal model with a method `along`, which answers for a `Tree`, reads a common start only once.
    """
    sequences = [sequence for family in families for sequence in family]
    logits = torch.empty(len(sequences), len(model.labels))
    along: Callable[[Tree], Tensor] | None = getattr(model, "along", None)

    def on_batch(rows: list[int], batch: Batch) -> None:
        logits[rows] = batch.logits(model, Probe()).cpu()

    def on_tree(planned: tuple[list[Family], list[int]]) -> None:
        assert along
        parts, rows = planned
        found, row = along(Tree.of(parts, model.device)).float().cpu(), torch.tensor(rows)
        if not found.isfinite().all():
            raise InputError(f"{type(model).__name__} gave NaN or infinite logits; check its weights")
        logits[row[row >= 0]] = found[row >= 0]

    if along:
        trees = list(_trees(families, TREE_POSITIONS[model.device.type], batch_size or len(sequences)))
        side_by_side(model, len(trees), lambda threads: trees, on_tree)
    else:
        in_parallel(model, sequences, batch_size, on_batch)
    return logits


def _trees(families: Sequence[Family], positions: int, most: int) -> Iterator[tuple[list[Family], list[int]]]:
    """Each tree's families, and the answer's row for each sequence: -1 for a trunk that is only repeated."""
    firsts = torch.tensor([0, *map(len, families)]).cumsum(0).tolist()
    parts: list[Family] = []
    rows: list[int] = []
    size = 0
    for family, first in sorted(zip(families, firsts, strict=False), key=lambda pair: -len(pair[0][0])):
        trunk = family[0]
        step = min(most, max(positions // len(trunk), 16))
        for start in range(1, max(len(family), 2), step):
            part = [trunk, *family[start : start + step]]
            if parts and (size + len(part) * len(trunk) > positions or len(rows) + len(part) > most):
                yield parts, rows
                parts, rows, size = [], [], 0
            parts.append(part)
            rows += [first if start == 1 else -1, *range(first + start, first + start + len(part) - 1)]
            size += len(part) * len(trunk)
    if parts:
        yield parts, rows
