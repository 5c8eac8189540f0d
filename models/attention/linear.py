"""Linear layers for inference, which is where nearly all of an audit's time goes.

An audit needs every sequence's logits but only the correct ones' gradients. So a first pass runs
without gradients and keeps the linear layers' outputs on a `Tape`. The second pass, on the correct
sequences alone, reads those outputs back: no matrix product is computed twice.
"""

from collections import defaultdict, deque
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional


class Tape:
    """What the linear layers computed for one batch."""

    def __init__(self, shape: torch.Size) -> None:
        self._shape = shape  # [batch, position]
        # A queue for each layer, since some models run one layer many times.
        self._kept: defaultdict[nn.Module, deque[Tensor]] = defaultdict(deque)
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

    def output(self, layer: nn.Linear, x: Tensor) -> Tensor:
        kept = self._kept[layer]
        if self._rows is not None and kept and x.shape[:-1] == (len(self._rows), self._shape[1]):
            found: Tensor = _Replay.apply(x, layer.weight, kept.popleft(), self._rows)  # type: ignore[no-untyped-call]
            return found
        output = functional.linear(x, layer.weight, layer.bias)
        if self._rows is None and x.shape[:-1] == self._shape:
            kept.append(output)
        return output


_TAPE: ContextVar[Tape | None] = ContextVar("tape", default=None)


class TapedLinear(nn.Linear):
    """Its caller must not change the output in place."""

    def forward(self, input: Tensor) -> Tensor:
        return tape.output(self, input) if (tape := _TAPE.get()) else super().forward(input)


class _Replay(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, kept: Tensor, rows: Tensor) -> Tensor:
        ctx.weight = weight
        return kept.index_select(0, rows)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None, None]:
        return gradient @ ctx.weight.to(gradient.dtype), None, None, None
