"""Sequences that begin alike, packed so that a causal model reads their common start once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from attendb.models.attention.encoded import Encoded, shared_start

Family = Sequence[Encoded]
"""A trunk, and then sequences that may share its start."""

LEAST_FILL = 0.6
"""Attention is padded to the longest branch of a group, and a much shorter one starts the next."""


@dataclass(frozen=True)
class Tree:
    """Each position that needs computing is one row. A layer's weights apply to rows as they lie, without padding."""

    inputs: dict[str, Tensor]
    """Each is a batch of one: [1, row]."""
    positions: Tensor
    """Each row's place in its sequence."""
    last: Tensor
    """The row that ends each sequence."""
    _groups: list[tuple[Tensor, Tensor, Tensor]]
    """For branches of like length: the rows that ask, the rows that are seen, and which sees which."""
    _back: Tensor

    @classmethod
    def of(cls, families: Sequence[Family], device: torch.device) -> "Tree":
        sequences = [sequence for family in families for sequence in family]
        shared = np.array([x and shared_start(f[0], f[x]) for f in families for x in range(len(f))])
        length = np.array([len(sequence) for sequence in sequences])
        own, sizes = length - shared, [len(family) for family in families]
        first = own.cumsum() - own
        trunk, place = np.repeat(first[np.cumsum(sizes) - sizes], sizes), np.arange(length.max())
        rows = np.where(place < shared[:, None], trunk[:, None], (first - shared)[:, None]) + place
        rows *= place < length[:, None]

        def tensor(array: np.ndarray) -> Tensor:
            return torch.from_numpy(array).to(device)

        groups, back, done = [], np.empty(own.sum(), np.int64), 0
        waiting = np.argsort(-own, kind="stable")[: np.count_nonzero(own)]
        while len(waiting):
            group, waiting = np.split(waiting, [(own[waiting] >= LEAST_FILL * own[waiting[0]]).sum()])
            step, reach = place[: own[group[0]]], length[group].max()
            asking = step < own[group, None]
            queries = (first[group, None] + step) * asking
            back[queries[asking]] = done + np.flatnonzero(asking)
            done += asking.size
            sees = place[:reach] <= (shared[group, None] + step)[:, None, :, None]
            groups.append((tensor(queries), tensor(rows[group, :reach]), tensor(sees)))
        inputs = {}
        for name in sequences[0].inputs:
            parts = [x.inputs[name][at:] for x, at in zip(sequences, shared, strict=True)]
            inputs[name] = tensor(np.concatenate(parts))[None]
        positions = np.arange(own.sum()) - np.repeat(first - shared, own)
        last = rows[np.arange(len(rows)), length - 1]
        return cls(inputs, tensor(positions)[None], tensor(last), groups, tensor(back))

    def attend(self, query: Tensor, key: Tensor, value: Tensor, scale: float | None = None) -> Tensor:
        """Causal attention within each sequence, from [1, head, row, width / heads] to [1, row, head, …]."""
        parts, grouped = [], key.shape[1] < query.shape[1]
        for asking, seen, sees in self._groups:
            own = _rows(query, asking), _rows(key, seen), _rows(value, seen)
            context = scaled_dot_product_attention(*own, sees, scale=scale, enable_gqa=grouped)
            parts.append(context.transpose(1, 2).flatten(0, 1))
        return torch.cat(parts).index_select(0, self._back)[None]


def _rows(table: Tensor, rows: Tensor) -> Tensor:
    """[sequence, head, position, width / heads]"""
    chosen = table[0].transpose(0, 1).index_select(0, rows.flatten())
    return torch.unflatten(chosen, 0, rows.shape).transpose(1, 2)
