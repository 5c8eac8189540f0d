"""Length-sorted batches, side by side on a CPU's cores, and halved when they do not fit in memory.

Torch shares out only the large operations among its threads, and all but one wait during the rest.
With a batch for each thread, every core stays busy.
"""

import logging
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from attendb.errors import AttendbError, InputError
from attendb.models.attention.encoded import NO_UNIT, Encoded
from attendb.models.attention.model import AuditedModel
from attendb.models.attention.probe import Probe

Precision = Literal["float32", "bfloat16"]

# A core multiplies at full rate from a few hundred rows, and more only adds padding and cache misses.
TOKENS_PER_CORE = 512
MOST_TOKENS = {"cpu": 4096, "cuda": 16384}
LEAST_FILL = 0.85  # on a CPU, a sequence much shorter than the batch's longest starts the next batch
FEWEST_SEQUENCES = 128  # for each worker; fewer make batches that are short or full of padding
# Only some of a batch's sequences get a backward pass, so larger batches pay while all workers still end together.
BATCHES_PER_WORKER, MOST_GROWTH = 6, 4
_NO_MEMORY = MemoryError, torch.OutOfMemoryError


@dataclass(frozen=True)
class Batch:
    """Sequences padded on the right to one length."""

    inputs: dict[str, Tensor]
    mask: Tensor
    units: Tensor

    @classmethod
    def of(cls, sequences: Sequence[Encoded], device: torch.device) -> "Batch":
        lengths = np.array([len(sequence) for sequence in sequences])
        mask = np.arange(lengths.max()) < lengths[:, None]

        def padded(arrays: list[NDArray[Any]], fill: int) -> NDArray[Any]:
            table = np.full(mask.shape + arrays[0].shape[1:], fill, dtype=arrays[0].dtype)
            table[mask] = np.concatenate(arrays)
            return table

        def moved(table: NDArray[Any]) -> Tensor:
            return torch.from_numpy(table).to(device)

        inputs = {name: moved(padded([s.inputs[name] for s in sequences], 0)) for name in sequences[0].inputs}
        units = padded([s.units for s in sequences], NO_UNIT)
        # Counted from 0 in order, a unit's number is never more than one above all before it.
        highest = np.maximum.accumulate(units, 1)
        skips = (np.diff(highest, prepend=NO_UNIT) > 1).any()
        if skips or (highest[:, -1] + 1).tolist() != [len(s.tokens) for s in sequences]:
            raise InputError(
                "the `units` that a model's encode returns must number the tokens from 0, in order"
            )
        return cls(inputs, moved(mask), moved(units))

    def select(self, rows: Tensor) -> "Batch":
        return Batch({name: x[rows] for name, x in self.inputs.items()}, self.mask[rows], self.units[rows])

    def logits(self, model: AuditedModel, probe: Probe, precision: Precision = "float32") -> Tensor:
        """Run the model, and refuse an answer that would make the audit wrong."""
        with torch.autocast(self.mask.device.type, torch.bfloat16, enabled=precision == "bfloat16"):
            logits: Tensor = model(self.inputs, self.mask, probe).float()
        name, (size, length) = type(model).__name__, self.mask.shape
        if logits.shape != (size, len(model.labels)):
            raise InputError(
                f"{name} gave logits of shape {tuple(logits.shape)} for {size} sequences and "
                f"{len(model.labels)} labels; return one logit per sequence and label"
            )
        if not logits.isfinite().all():
            raise InputError(f"{name} gave NaN or infinite logits; check its weights, or use float32")
        for layer in probe.layers:
            shape = probe.weights[layer].shape if layer in probe.weights else ()
            if shape[:1] + shape[2:] != (size, length, length):
                raise InputError(
                    f"{name} gave no attention weights of shape [batch, head, position, position] for "
                    f"layer {layer}; pass them through probe.softmax or probe.record"
                )
            weights = probe.weights[layer].detach()
            if weights.min() < 0:
                raise InputError(
                    f"{name} gave negative attention in layer {layer}; report it after the softmax"
                )
            if (weights.amax(1)[self.mask[..., None] & ~self.mask[:, None]] > 1e-6).any():
                raise InputError(f"{name} attends to padding; apply `mask`, or set ignores_padding = False")
        return logits


def in_batches(
    model: AuditedModel,
    sequences: Sequence[Encoded],
    batch_size: int | None,
    work: Callable[[list[int], Batch], None],
) -> None:
    """Call `work` with the indices and the batch of each group of sequences, as `run_plan` does.

    Without a `batch_size`, a batch holds a fixed number of tokens.
    """
    lengths, workers = list(map(len, sequences)), count_workers(model, len(sequences) // FEWEST_SEQUENCES)
    tokens, fill = MOST_TOKENS[model.device.type], 0.0
    if model.device.type == "cpu" and not batch_size:
        least = TOKENS_PER_CORE * (torch.get_num_threads() // workers)
        even = sum(lengths) // (workers * BATCHES_PER_WORKER) if workers > 1 else 0
        tokens, fill = min(tokens, max(least, even), MOST_GROWTH * least), LEAST_FILL

    def on_rows(rows: list[int]) -> None:
        work(rows, Batch.of([sequences[row] for row in rows], model.device))

    groups = plan(lengths, batch_size, tokens, fill if model.ignores_padding else 1.0)
    run_plan(model, sequences, groups, workers, on_rows)


def count_workers(model: AuditedModel, most: int) -> int:
    side_by_side = model.thread_safe and model.device.type == "cpu"
    return max(1, min(torch.get_num_threads(), most)) if side_by_side else 1


def plan(
    lengths: Sequence[int], size: int | None, tokens: int, fill: float, fewest: int = 1
) -> list[list[int]]:
    """The indices of each group, the longest first. It has `size` of them, or else as many as make `tokens`."""
    order, start, groups = sorted(range(len(lengths)), key=lambda index: -lengths[index]), 0, []
    while start < len(order):
        longest = lengths[order[start]]
        rows = order[start : start + (size or max(fewest, tokens // longest))]
        groups.append([row for row in rows if lengths[row] >= fill * longest])
        start += len(groups[-1])
    return groups


def run_plan(
    model: AuditedModel,
    sequences: Sequence[Encoded],
    groups: list[list[int]],
    workers: int,
    work: Callable[[list[int]], None],
) -> None:
    """Call `work` on each group, without dropout or gradients.

    It may be called from several threads at once, and again on half as many sequences if it runs out of memory,
    so it must be safe to repeat.
    """
    threads, share = torch.get_num_threads(), 1.0

    def begin() -> None:
        torch.get_num_threads()  # a new thread takes the global setting at its first use, which would undo ours
        torch.set_num_threads(threads // workers)
        torch.set_grad_enabled(False)

    def in_parts(group: list[int]) -> None:
        nonlocal share  # how much of a group has fitted in memory
        left = group
        while rows := left[: max(1, round(len(group) * share))]:
            try:
                work(rows)
                left = left[len(rows) :]
            except (MemoryError, RuntimeError) as error:
                # The CPU allocator has no exception class of its own.
                if not (isinstance(error, _NO_MEMORY) or "can't allocate memory" in str(error)):
                    raise
                if len(rows) == 1:
                    raise AttendbError(
                        f"one sequence of {len(sequences[rows[0]])} tokens does not fit in the memory of "
                        f"{model.device}; lower max_tokens, ask for fewer lenses, or use another device"
                    ) from error
                share = len(rows) // 2 / len(group)
                logging.getLogger("attendb").warning("a batch of %d did not fit; halving it", len(rows))

    training = [module for module in model.modules() if module.training]
    model.eval()
    try:
        with torch.no_grad(), ThreadPoolExecutor(workers, initializer=begin) as pool:
            list((pool.map if workers > 1 else map)(in_parts, groups))
    finally:
        torch.set_num_threads(threads)
        for module in training:  # each part is back in the mode that it was in
            module.training = True


def predict_logits(
    model: AuditedModel, sequences: Sequence[Encoded], batch_size: int | None = None
) -> Tensor:
    """The logits of each sequence, [sequence, label], on the CPU."""
    logits = torch.empty(len(sequences), len(model.labels))

    def work(rows: list[int], batch: Batch) -> None:
        logits[rows] = batch.logits(model, Probe()).cpu()

    in_batches(model, sequences, batch_size, work)
    return logits
