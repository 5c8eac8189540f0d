"""What a model shows of itself during one forward pass."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from attendb.models.effects.tree import Tree


@dataclass
class Probe:
    """Handed to `AuditedModel.forward`, which passes its embeddings and its attention through it."""

    layers: Collection[int] = ()
    """The layers whose weights are wanted."""
    blocked: Mapping[int, Tensor] = field(default_factory=dict)
    """For some layers, the pairs of positions to mask: bool [batch, source, target]."""
    differentiates_attention: bool = False
    """Whether the recorded weights must be the very tensors that the logits are computed from."""
    tree: Tree | None = None
    """Set where the input is one packed row, whose attention the tree computes."""
    embedded: Tensor | None = None
    weights: dict[int, Tensor] = field(default_factory=dict)

    def embeddings(self, looked_up: Tensor) -> Tensor:
        """Mark the embedding table's output, [batch, position, width], as where gradients are taken."""
        self.embedded = looked_up.detach().requires_grad_(torch.is_grad_enabled())
        return self.embedded.clone()  # a model may add its positions in place

    def watches(self, layer: int) -> bool:
        """False where the layer may use fused attention and tell the probe nothing."""
        return layer in self.layers or layer in self.blocked

    def mask(self, layer: int, scores: Tensor) -> Tensor:
        """Scores before the softmax, [batch, head, source, target], with the blocked pairs ruled out."""
        if layer not in self.blocked:
            return scores
        return scores.masked_fill(self.blocked[layer][:, None], torch.finfo(scores.dtype).min)

    def record(self, layer: int, weights: Tensor) -> Tensor:
        """Keep a layer's weights, [batch, head, source, target], if they are wanted."""
        if layer in self.layers:
            self.weights[layer] = weights
        return weights

    def softmax(self, layer: int, scores: Tensor) -> Tensor:
        """The softmax of attention: masks, normalises and records."""
        return self.record(layer, self.mask(layer, scores).softmax(-1))

    def weigh(self, layer: int, query: Tensor, key: Tensor, bias: Tensor) -> Tensor:
        return self.softmax(layer, query @ key.mT * key.shape[-1] ** -0.5 + bias)  # equation 2

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor, bias: Tensor) -> Tensor:
        """From [batch, head, position, width / heads] to [batch, position, head, width / heads]."""
        if self.tree:
            return self.tree.attend(query, key, value)
        if self.watches(layer):
            return (self.weigh(layer, query, key, bias) @ value).transpose(1, 2)
        return scaled_dot_product_attention(query, key, value, bias).transpose(1, 2)
