"""The logits of many sequences that differ little from each other."""

from collections.abc import Callable, Sequence
from itertools import accumulate, groupby

import torch
from torch import Tensor

from attendb.errors import InputError
from attendb.models.attention.batches import count_workers, plan, predict_logits, run_plan
from attendb.models.attention.model import AuditedModel
from attendb.models.effects.tree import Family, Tree

# Positions in a tree, counted as if nothing were shared, since attention still sees them all.
TREE_POSITIONS = {"cpu": 3000, "cuda": 200_000}


def family_logits(model: AuditedModel, families: Sequence[Family], batch_size: int | None = None) -> Tensor:
    """[sequence, label] on the CPU, family after family.

    A causal model with a method `along`, which answers for a `Tree`, reads a common start only once.
    """
    sequences = [sequence for family in families for sequence in family]
    along: Callable[[Tree], Tensor] | None = getattr(model, "along", None)
    if along is None:
        return predict_logits(model, sequences, batch_size)
    logits = torch.empty(len(sequences), len(model.labels))
    starts = accumulate(map(len, families), initial=0)
    trunks = [start for family, start in zip(families, starts, strict=False) for _ in family]

    def on_tree(rows: list[int]) -> None:
        """A family may go on in another tree, which then needs its trunk too."""
        parts = [list(dict.fromkeys([trunk, *own])) for trunk, own in groupby(rows, trunks.__getitem__)]
        found = along(Tree.of([[sequences[row] for row in part] for part in parts], model.device))
        if not found.isfinite().all():
            raise InputError(f"{type(model).__name__} gave NaN or infinite logits; check its weights")
        place = {row: at for at, row in enumerate(row for part in parts for row in part)}
        logits[rows] = found[[place[row] for row in rows]].float().cpu()

    lengths = [len(sequences[trunk]) for trunk in trunks]
    trees = plan(lengths, batch_size, TREE_POSITIONS[model.device.type], fill=0, fewest=16)
    run_plan(model, sequences, trees, count_workers(model, len(trees)), on_tree)
    return logits
