"""The layers below the last on a CPU: no padding, and a backward pass that repeats none of the forward one.

`layers.py` is the plain version of the same computation.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from attendb.models.attention.linear import current_tape, multiply
from attendb.models.attention.probe import Probe
from attendb.models.behrt.layers import Layer
from attendb.models.behrt.packing import Packing


class _Kept(NamedTuple):
    """What the backward pass needs of one layer, each with a row for every token."""

    query: Tensor
    key: Tensor
    value: Tensor
    attended: Tensor  # the input of the first norm
    first_mean: Tensor
    first_scale: Tensor
    widened: Tensor
    fed: Tensor  # the input of the second norm
    second_mean: Tensor
    second_scale: Tensor


@dataclass(frozen=True)
class _Pass:
    packing: Packing
    kept: list[_Kept]
    output: Tensor

    def select(self, rows: Tensor) -> "_Pass":
        packing, tokens = self.packing.select(rows)
        kept = [_Kept(*(x.index_select(0, tokens) for x in own)) for own in self.kept]
        return _Pass(packing, kept, self.output.index_select(0, tokens))


def can_pack(layers: Sequence[Layer], hidden: Tensor, probe: Probe) -> bool:
    """False where something needs the plain layers: autograd, a blocked pair, a hook, or another number format."""
    tape = current_tape()
    replaying = tape is not None and tape.rows is not None and bool(layers) and layers[0] in tape.notes
    return (
        bool(layers)
        and (replaying or not torch.is_grad_enabled())
        and not (probe.blocked or probe.differentiates_attention)
        and hidden.is_cpu
        and hidden.dtype == torch.float32
        and not torch.is_autocast_enabled("cpu")
        and not any(x._forward_hooks or x._forward_pre_hooks for layer in layers for x in layer.modules())
    )


def run_packed(layers: Sequence[Layer], hidden: Tensor, mask: Tensor, probe: Probe) -> Tensor:
    """The output of `layers`, [batch, position, width], with zeros for padding."""
    tape = current_tape()
    if tape and tape.rows is not None and layers[0] in tape.notes:
        done = tape.notes.pop(layers[0]).select(tape.rows)
    else:
        packing = Packing(mask.sum(1).tolist(), mask.shape[1], layers[0].heads)
        keeps = tape is not None or any(layer.number in probe.layers for layer in layers)
        tokens, kept = packing.pack(hidden), []
        for layer in layers:
            tokens, own = _forward(layer, packing, tokens)
            kept += [own] * keeps
        done = _Pass(packing, kept, tokens)
        if tape:
            tape.notes[layers[0]] = done
    for layer, own in zip(layers, done.kept, strict=False):
        if layer.number in probe.layers:
            probe.record(layer.number, done.packing.weights(own.query, own.key, layer.scale))
    output: Tensor = _Replay.apply(hidden, layers, done)  # type: ignore[no-untyped-call]
    return output


class _Replay(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, hidden: Tensor, layers: Sequence[Layer], done: _Pass) -> Tensor:
        ctx.layers, ctx.done = layers, done
        return done.packing.unpack(done.output)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        packing = ctx.done.packing
        tokens = packing.pack(gradient)
        for layer, kept in zip(reversed(ctx.layers), reversed(ctx.done.kept), strict=True):
            tokens = _backward(layer, packing, kept, tokens)
        return packing.unpack(tokens), None, None


def _forward(layer: Layer, packing: Packing, tokens: Tensor) -> tuple[Tensor, _Kept]:
    assert layer.project.bias is not None
    to_query, to_key, to_value = layer.project.weight.chunk(3)
    query_bias, _, value_bias = layer.project.bias.chunk(3)
    query, value = multiply(tokens, to_query, query_bias), multiply(tokens, to_value, value_bias)
    key = multiply(tokens, to_key, None)  # its bias would shift all of a query's scores alike
    context = packing.attend(query, key, value, layer.scale)
    attended = multiply(context, layer.merge.weight, layer.merge.bias).add_(tokens)
    tokens, *first = _normalise(layer.first_norm, attended)
    widened = multiply(tokens, layer.widen.weight, layer.widen.bias)
    fed = multiply(functional.gelu(widened), layer.narrow.weight, layer.narrow.bias).add_(tokens)
    tokens, *second = _normalise(layer.second_norm, fed)
    return tokens, _Kept(query, key, value, attended, first[0], first[1], widened, fed, second[0], second[1])


def _backward(layer: Layer, packing: Packing, kept: _Kept, gradient: Tensor) -> Tensor:
    """From the gradient of a layer's output, that of its input."""
    fed = _normalise_backward(layer.second_norm, gradient, kept.fed, kept.second_mean, kept.second_scale)
    widened = torch.ops.aten.gelu_backward(multiply(fed, layer.narrow.weight.T, None), kept.widened)
    gradient = multiply(widened, layer.widen.weight.T, None).add_(fed)
    attended = _normalise_backward(
        layer.first_norm, gradient, kept.attended, kept.first_mean, kept.first_scale
    )
    context = multiply(attended, layer.merge.weight.T, None)
    projected = packing.attend_backward(kept.query, kept.key, kept.value, layer.scale, context)
    return multiply(projected, layer.project.weight.T, None).add_(attended)


def _normalise(norm: nn.LayerNorm, x: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    return torch.native_layer_norm(x, norm.normalized_shape, norm.weight, norm.bias, norm.eps)


def _normalise_backward(
    norm: nn.LayerNorm, gradient: Tensor, x: Tensor, mean: Tensor, scale: Tensor
) -> Tensor:
    found: Tensor = torch.ops.aten.native_layer_norm_backward(
        gradient, x, norm.normalized_shape, mean, scale, norm.weight, norm.bias, [True, False, False]
    )[0]
    return found
