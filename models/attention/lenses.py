"""Ways to read one attention matrix out of a pass, and its pooling from positions to units."""

from collections.abc import Collection, Iterator, Mapping
from typing import Literal

import torch
from torch import Tensor

Lens = Literal["layers", "heads", "rollout", "attention x gradient", "untrained"]


def through_lenses(
    lenses: Collection[Lens], weights: Mapping[int, Tensor], gradients: Mapping[int, Tensor]
) -> Iterator[tuple[str, Tensor]]:
    """Named matrices [batch, source, target] from every layer's [batch, head, source, target]."""
    layers = sorted(weights.items())
    if "layers" in lenses:
        for layer, heads in layers:
            yield f"layer {layer}", heads.mean(1)
    if "heads" in lenses:
        for layer, heads in layers:
            for head, matrix in enumerate(heads.unbind(1)):
                yield f"layer {layer} head {head}", matrix
    if "rollout" in lenses:
        # Abnar and Zuidema's product over layers, in which the residual connection counts for half.
        flow = identity = torch.eye(weights[0].shape[-1], device=weights[0].device)
        for _, heads in layers:
            flow = (heads.mean(1) + identity) / 2 @ flow
        yield "rollout", flow
    if "attention x gradient" in lenses:
        for layer, heads in layers:
            yield f"attention x gradient layer {layer}", (heads * gradients[layer]).clamp(min=0).mean(1)


def membership(units: Tensor) -> Tensor:
    """[batch, unit, position]: 1 where the position is a piece of the unit."""
    numbers = torch.arange(int(units.max()) + 1, device=units.device)
    return (units[:, None, :] == numbers[:, None]).float()


def between_units(matrix: Tensor, members: Tensor) -> Tensor:
    """Sum over the target's pieces and average over the source's: [batch, unit, unit]."""
    return members @ matrix @ members.mT / members.sum(-1, keepdim=True).clamp(min=1)
