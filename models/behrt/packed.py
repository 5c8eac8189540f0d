"""The layers below the last on a CPU: no padding, and a backward pass that repeats none of the forward one.

`layers.py` is the plain version of the same computation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from attendb.models.attention.linear import current_tape, multiply, multiply_into
from attendb.models.attention.probe import Probe
from attendb.models.behrt.layers import Layer, bias_of
from attendb.models.behrt.packing import Packing
from attendb.models.scratch import ALIGNMENT, scratch


class _Kept(NamedTuple):
    """What the backward pass needs of one layer, each with a row for every token."""

    query: Tensor
    key: Tensor
    value: Tensor
    attended: Tensor  # the input of the first norm
    widened: Tensor
    fed: Tensor  # the input of the second norm
    moments: Tensor  # the mean and the inverse deviation that each norm found


def _room(layers: Sequence[Layer], tokens: int) -> list[_Kept]:
    wide, width = layers[0].widen.weight.shape
    columns = [width, width, width, width, wide, width, 4]
    rows = -(-tokens // ALIGNMENT) * ALIGNMENT
    block = scratch(len(layers) * rows * sum(columns)).view(len(layers), -1)
    sizes = [rows * count for count in columns]
    return [_Kept(*(x.view(rows, -1)[:tokens] for x in own.split(sizes))) for own in block]


@dataclass(frozen=True)
class _Pass:
    packing: Packing
    kept: list[_Kept]
    output: Tensor
    tokens: Tensor | None = None
    """The rows of `kept` that `packing` describes, if not all."""

    def select(self, rows: Tensor) -> "_Pass":
        packing, tokens = self.packing.select(rows)
        return _Pass(packing, self.kept, self.output.index_select(0, tokens), tokens)

    def pick(self, kept: Tensor) -> Tensor:
        """Rows are picked only now, so that they are still in the cache when they are used."""
        return kept if self.tokens is None else kept.index_select(0, self.tokens)


def run_packed(layers: Sequence[Layer], hidden: Tensor, mask: Tensor, probe: Probe) -> Tensor | None:
    """The output of the first `layers`, with zeros for padding; or None where the plain layers must run."""
    if not layers or _needs_plain(layers, hidden, mask, probe):
        return None
    tape, watched = current_tape(), [layer.number for layer in layers if layer.number in probe.layers]
    if tape and (replayed := tape.replay(layers[0], hidden)):
        done = replayed[0].select(replayed[1])
    elif torch.is_grad_enabled():
        return None
    else:
        recording = tape is not None and tape.records(hidden)
        packing = Packing(mask.sum(1).tolist(), mask.shape[1], layers[0].heads)
        tokens = packing.pack(hidden)
        kept = (
            _room(layers, len(tokens))
            if recording or watched
            else _room(layers[:1], len(tokens)) * len(layers)
        )
        for layer, own in zip(layers, kept, strict=True):
            tokens = _forward(layer, packing, tokens, own)
        done = _Pass(packing, kept, tokens)
        if tape and recording:
            tape.keep(layers[0], done)
    for number in watched:
        query, key = done.pick(done.kept[number].query), done.pick(done.kept[number].key)
        probe.record(number, done.packing.weights(query, key, layers[number].scale))
    output: Tensor = _Replay.apply(hidden, layers, done)  # type: ignore[no-untyped-call]
    return output


def _needs_plain(layers: Sequence[Layer], hidden: Tensor, mask: Tensor, probe: Probe) -> bool:
    """Whether something alters or observes the layers' insides, or the input is of another kind."""
    return (
        bool(probe.blocked)
        or probe.differentiates_attention
        or not hidden.is_cpu
        or hidden.dtype != torch.float32
        or torch.is_autocast_enabled("cpu")
        or not len(mask)
        or not torch.equal(mask, torch.arange(mask.shape[1]) < mask.sum(1, keepdim=True).clamp(min=1))
        or any(x._forward_hooks or x._forward_pre_hooks for layer in layers for x in layer.modules())
    )


class _Replay(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, hidden: Tensor, layers: Sequence[Layer], done: _Pass) -> Tensor:
        ctx.layers, ctx.done = layers, done
        return done.packing.unpack(done.output)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        packing = ctx.done.packing
        tokens = packing.pack(gradient)
        for layer in reversed(ctx.layers):
            kept = _Kept(*map(ctx.done.pick, ctx.done.kept[layer.number]))
            tokens = _backward(layer, packing, kept, tokens)
        return packing.unpack(tokens), None, None


def _forward(layer: Layer, packing: Packing, tokens: Tensor, kept: _Kept) -> Tensor:
    """The key's bias shifts all of a query's scores alike and drops out. The value's is added after the merge."""
    query_bias, _, value_bias = bias_of(layer.project).chunk(3)
    to_query, to_key, to_value = layer.project.weight.chunk(3)
    context = packing.attend(
        multiply_into(kept.query, tokens, to_query).add_(query_bias),
        multiply_into(kept.key, tokens, to_key),
        multiply_into(kept.value, tokens, to_value),
        layer.scale,
    )
    torch.add(tokens, functional.linear(value_bias, layer.merge.weight, layer.merge.bias), out=kept.attended)
    multiply_into(kept.attended, context, layer.merge.weight, add=True)
    tokens, *first = _normalise(layer.first_norm, kept.attended)
    multiply_into(kept.widened, tokens, layer.widen.weight).add_(bias_of(layer.widen))
    torch.add(tokens, bias_of(layer.narrow), out=kept.fed)
    multiply_into(kept.fed, functional.gelu(kept.widened), layer.narrow.weight, add=True)
    tokens, *second = _normalise(layer.second_norm, kept.fed)
    torch.cat([*first, *second], 1, out=kept.moments)
    return tokens


def _backward(layer: Layer, packing: Packing, kept: _Kept, gradient: Tensor) -> Tensor:
    """From the gradient of a layer's output, that of its input."""
    moments = kept.moments.T.contiguous()
    fed = _normalise_backward(layer.second_norm, gradient, kept.fed, *moments[2:])
    widened = torch.ops.aten.gelu_backward(multiply(fed, layer.narrow.weight.T, None), kept.widened)
    gradient = multiply_into(fed, widened, layer.widen.weight.T, add=True)
    attended = _normalise_backward(layer.first_norm, gradient, kept.attended, *moments[:2])
    context = multiply(attended, layer.merge.weight.T, None)
    projected = packing.attend_backward(kept.query, kept.key, kept.value, layer.scale, context)
    for part, weight in zip(projected, layer.project.weight.chunk(3), strict=True):
        multiply_into(attended, part, weight.T, add=True)
    return attended


def _normalise(norm: nn.LayerNorm, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return torch.native_layer_norm(x, norm.normalized_shape, norm.weight, norm.bias, norm.eps)


def _normalise_backward(
    norm: nn.LayerNorm, gradient: Tensor, x: Tensor, mean: Tensor, scale: Tensor
) -> Tensor:
    found: Tensor = torch.ops.aten.native_layer_norm_backward(
        gradient, x, norm.normalized_shape, mean, scale, norm.weight, norm.bias, [True, False, False]
    )[0]
    return found
