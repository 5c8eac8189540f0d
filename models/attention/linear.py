"""Linear layers for inference, which is where nearly all of an audit's time goes.

An audit needs every sequence's logits but only the correct ones' gradients. So a first pass runs
without gradients and keeps the frozen layers' outputs on a `Tape`. The second pass, on the correct
sequences alone, reads those outputs back: no matrix product is computed twice.
"""

import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Multiply = Callable[[Tensor, Tensor, Tensor | None], Tensor]

SMALLEST_TUNED = 128 * 128  # below this many weights, the call costs more than the kernel
CLEAR_WIN = 1.3  # kernels round differently, so timing noise must not be able to change the choice


def onednn_linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    product: Tensor = torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")
    return product


@cache
def fastest_linear() -> Multiply:
    """oneDNN where it clearly beats torch's default on this processor, as it does on some of AMD's."""
    x, weight = torch.ones(512, 288, device="cpu"), torch.ones(512, 288, device="cpu")

    def seconds(kernel: Multiply) -> float:
        start = time.thread_time()
        kernel(x, weight, None)
        return time.thread_time() - start

    try:
        trials = [(seconds(functional.linear), seconds(onednn_linear)) for _ in range(12)]
    except (AttributeError, RuntimeError):  # this build of torch has no oneDNN
        return functional.linear
    default, onednn = map(min, zip(*trials, strict=True))
    return onednn_linear if default > CLEAR_WIN * onednn else functional.linear


def _kernel(x: Tensor, weight: Tensor) -> Multiply:
    tuned = x.is_cpu and weight.numel() >= SMALLEST_TUNED and not torch.is_autocast_enabled("cpu")
    return fastest_linear() if tuned else functional.linear


def multiply(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return _kernel(x, weight)(x, weight, bias)


def multiply_into(into: Tensor, x: Tensor, weight: Tensor, add: bool = False) -> Tensor:
    """Write the product of two matrices, x · weightᵀ, over `into`; or `add` it."""
    kernel = _kernel(x, weight)
    if kernel is functional.linear:
        return into.addmm_(x, weight.T, beta=add)
    return (into.add_ if add else into.copy_)(kernel(x, weight, None))


class Tape:
    """What the frozen layers computed for one batch."""

    def __init__(self, shape: torch.Size) -> None:
        self._shape = shape  # [batch, position]
        # A queue for each layer, since some models run one layer many times.
        self._kept: defaultdict[nn.Module, deque[Any]] = defaultdict(deque)
        self._rows: Tensor | None = None

    @contextmanager
    def running(self, rows: Tensor | None = None) -> Iterator[None]:
        """Record inside the block; or, given `rows`, replay for these rows of the recorded batch."""
        self._rows = rows
        token = _TAPE.set(self)
        try:
            yield
        finally:
            _TAPE.reset(token)

    def records(self, x: Tensor) -> bool:
        """Whether what is computed from `x` should be kept."""
        return self._rows is None and x.shape[:-1] == self._shape

    def keep(self, layer: nn.Module, computed: object) -> None:
        self._kept[layer].append(computed)

    def replay(self, layer: nn.Module, x: Tensor) -> tuple[Any, Tensor] | None:
        """What was kept for this call of `layer`, and the rows of it that `x` stands for."""
        kept = self._kept[layer]
        if self._rows is not None and kept and x.shape[:-1] == (len(self._rows), self._shape[1]):
            return kept.popleft(), self._rows
        return None

    def output(self, layer: "FrozenLinear", x: Tensor) -> Tensor:
        if replayed := self.replay(layer, x):
            return torch.index_select(replayed[0], 0, replayed[1])
        output = multiply(x, layer.weight, layer.bias)
        if self.records(x):
            self.keep(layer, output)
        return output


_TAPE: ContextVar[Tape | None] = ContextVar("tape", default=None)
current_tape = _TAPE.get


class FrozenLinear(nn.Module):
    """`nn.Linear` with no gradient for its weights. Its caller must not change the output in place."""

    def __init__(self, weight: Tensor, bias: Tensor | None) -> None:
        super().__init__()
        self.weight = nn.Parameter(weight.detach().contiguous(), requires_grad=False)
        self.bias = None if bias is None else nn.Parameter(bias.detach(), requires_grad=False)

    def forward(self, x: Tensor) -> Tensor:
        output: Tensor = _Frozen.apply(x, self)  # type: ignore[no-untyped-call]
        return output


class _Frozen(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, layer: FrozenLinear) -> Tensor:
        ctx.weight = layer.weight
        tape = current_tape()
        return tape.output(layer, x) if tape else multiply(x, layer.weight, layer.bias)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        weight = ctx.weight.T.to(gradient.dtype)
        return multiply(gradient, weight, None), None
