"""A batch without its padding, and attention on it.

Sequences of one length form a run, which needs no mask. A run is stored position by position, so that the
heads of all its sequences are one batch of matrices without being copied.
"""

from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
import torch
from torch import Tensor

# Within these bounds on a row's sum of exponentials, nothing has overflowed or lost digits that matter.
SAFE_SUMS = (1e-20, 1e20)


class Packing:
    def __init__(self, lengths: Sequence[int], padded: int, heads: int) -> None:
        self.lengths, self.padded, self.heads = lengths, padded, heads
        self.runs = [(len(list(same)), length) for length, same in groupby(lengths)]
        grid = np.arange(len(lengths) * padded).reshape(-1, padded)
        blocks = np.split(grid, np.cumsum([size for size, _ in self.runs])[:-1])
        places = [block[:, :length].T.ravel() for block, (_, length) in zip(blocks, self.runs, strict=True)]
        self.places = torch.from_numpy(np.concatenate(places))
        """Each token's place in the padded batch."""

    def pack(self, padded: Tensor) -> Tensor:
        """[batch, position, width] to [token, width]."""
        return padded.flatten(0, 1).index_select(0, self.places)

    def unpack(self, packed: Tensor) -> Tensor:
        padded = packed.new_zeros(len(self.lengths), self.padded, packed.shape[1])
        padded.flatten(0, 1).index_copy_(0, self.places, packed)
        return padded

    def select(self, rows: Tensor) -> tuple["Packing", Tensor]:
        """The packing of some of the sequences, and where its tokens are in this one."""
        chosen = Packing([self.lengths[row] for row in rows.tolist()], self.padded, self.heads)
        numbers = self.unpack(torch.arange(len(self.places))[:, None])
        return chosen, chosen.pack(numbers[rows])[:, 0]

    def by_run(self, *packed: Tensor) -> Iterator[list[Tensor]]:
        """For each run, a view of each contiguous [token, width] as [sequence × head, position, width / heads]."""
        width, start = packed[0].shape[1], 0
        each = width // self.heads
        for size, length in self.runs:
            shape, strides = (size * self.heads, length, each), (each, size * width, 1)
            yield [x.as_strided(shape, strides, x.storage_offset() + start * width) for x in packed]
            start += size * length

    def attend(self, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        """Each token's context."""
        context = torch.empty_like(query)
        for q, k, v, into in self.by_run(query, key, value, context):
            powers, sums = _unnormalised(q, k, scale)
            torch.div(powers.bmm(v), sums, out=into)
        return context

    def attend_backward(
        self, query: Tensor, key: Tensor, value: Tensor, scale: float, gradient: Tensor
    ) -> Tensor:
        """From the gradient of the contexts, those of queries, keys and values: [3, token, width]."""
        found = query.new_empty(3, *query.shape)
        for q, k, v, given, to_q, to_k, to_v in self.by_run(query, key, value, gradient, *found):
            weights = Tensor.div_(*_unnormalised(q, k, scale))
            to_v.copy_(weights.mT.bmm(given))
            to_scores = _scores(given, v, scale).mul_(weights)
            to_scores.addcmul_(weights, to_scores.sum(-1, keepdim=True), value=-1)
            to_q.copy_(to_scores.bmm(k))
            to_k.copy_(to_scores.mT.bmm(q))
        return found

    def weights(self, query: Tensor, key: Tensor, scale: float) -> Tensor:
        """The attention of the padded batch: [batch, head, source, target], with zeros for padding."""
        padded = query.new_zeros(len(self.lengths), self.heads, self.padded, self.padded)
        blocks = padded.flatten(0, 1).split([size * self.heads for size, _ in self.runs])
        for block, (q, k) in zip(blocks, self.by_run(query, key), strict=True):
            torch.div(*_unnormalised(q, k, scale), out=block[:, : q.shape[1], : q.shape[1]])
        return padded


def _unnormalised(query: Tensor, key: Tensor, scale: float) -> tuple[Tensor, Tensor]:
    """Attention weights up to their rows' sums, and those sums. Torch's softmax is slow on short rows."""
    powers = _scores(query, key, scale).exp_()
    sums = powers.sum(-1, keepdim=True)
    least, most = sums.aminmax()
    if SAFE_SUMS[0] < least.item() and most.item() < SAFE_SUMS[1]:
        return powers, sums
    return _scores(query, key, scale).softmax(-1), torch.ones_like(sums)


def _scores(query: Tensor, key: Tensor, scale: float) -> Tensor:
    scores = query.new_empty(len(query), query.shape[1], key.shape[1])
    # Small products are three times as fast without a transposed operand, which repays the copy.
    return scores.baddbmm_(query, key.mT.contiguous(), beta=0, alpha=scale)
