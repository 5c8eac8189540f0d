"""BERT's layers, with their parameters under BERT's names. `transformers` would take seconds to import."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from attendb.models.attention.linear import TapedLinear
from attendb.models.attention.probe import Probe
from attendb.models.behrt.config import BehrtConfig

EPSILON = 1e-12  # of each LayerNorm


class Attention(nn.Module):
    def __init__(self, config: BehrtConfig, number: int) -> None:
        super().__init__()
        self.number, self.heads, self.dropout = number, config.heads, config.dropout
        self.query, self.key, self.value = (TapedLinear(config.width, config.width) for _ in range(3))

    def forward(self, asking: Tensor, hidden: Tensor, bias: Tensor, probe: Probe | None) -> Tensor:
        """The context of the rows `asking`, which are all of `hidden` or its first. Training has no probe."""
        if probe is None:
            query, key, value = self._split(self.query(asking), self.key(hidden), self.value(hidden))
            dropout = self.dropout * self.training
            context = functional.scaled_dot_product_attention(query, key, value, bias, dropout)
            return context.transpose(1, 2).flatten(2)
        if asking is hidden or probe.differentiates_attention or self.number in probe.blocked:
            query, key, value = self._split(self.query(hidden), self.key(hidden), self.value(hidden))
            return probe.attend(self.number, query, key, value, bias)[:, : asking.shape[1]].flatten(2)
        if probe.watches(self.number):  # it gets the whole matrix, for which values are not needed
            query, key = self._split(self.query(hidden), self.key(hidden))
            probe.weigh(self.number, query, key, bias)
        return self._from_cls(hidden, bias)

    def _split(self, *projected: Tensor) -> list[Tensor]:
        """[batch, position, width] to [batch, head, position, width / heads]."""
        return [x.unflatten(-1, (self.heads, -1)).transpose(1, 2) for x in projected]

    def _from_cls(self, hidden: Tensor, bias: Tensor) -> Tensor:
        """With a single query, keys and values need not be formed.

        q·(K x) = (Kᵀq)·x and Σ a (V x) = V (Σ a x). The key's bias shifts all scores alike and drops out.
        """
        to_key, to_value = (x.weight.unflatten(0, (self.heads, -1)) for x in (self.key, self.value))
        query = functional.linear(hidden[:, 0], self.query.weight, self.query.bias)
        query = query.unflatten(-1, (self.heads, -1))  # [batch, head, width / heads]
        sought = torch.einsum("bhd,hdw->bhw", query * query.shape[-1] ** -0.5, to_key)
        mixed = (sought @ hidden.mT + bias[:, 0]).softmax(-1) @ hidden  # [batch, head, width]
        return (torch.einsum("bhw,hdw->bhd", mixed, to_value).flatten(1) + self.value.bias)[:, None]


class Residual(nn.Module):
    def __init__(self, config: BehrtConfig, size: int) -> None:
        super().__init__()
        self.dense, self.dropout = TapedLinear(size, config.width), nn.Dropout(config.dropout)
        self.LayerNorm = nn.LayerNorm(config.width, EPSILON)

    def forward(self, found: Tensor, hidden: Tensor) -> Tensor:
        output: Tensor = self.LayerNorm(self.dropout(self.dense(found)) + hidden)
        return output


class Layer(nn.Module):
    def __init__(self, config: BehrtConfig, number: int) -> None:
        super().__init__()
        self.is_last = number == config.layers - 1
        self.attention = nn.ModuleDict({"self": Attention(config, number)})
        self.attention["output"] = Residual(config, config.width)
        self.intermediate = nn.ModuleDict({"dense": TapedLinear(config.width, config.feed_forward)})
        self.output = Residual(config, config.feed_forward)

    def forward(self, hidden: Tensor, bias: Tensor, probe: Probe | None, cls_only: bool) -> Tensor:
        asking = hidden[:, :1] if cls_only and self.is_last else hidden
        hidden = self.attention["output"](self.attention["self"](asking, hidden, bias, probe), asking)
        output: Tensor = self.output(functional.gelu(self.intermediate["dense"](hidden)), hidden)
        return output
