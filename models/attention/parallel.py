"""Batches side by side on a CPU.

Torch shares out only the large operations among its threads, and all but one wait during the rest.
With a batch for each thread, every core stays busy.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch

from attendb.models.attention.batches import Batch, evaluating, in_batches
from attendb.models.attention.encoded import Encoded
from attendb.models.attention.model import AuditedModel

FEWEST_SEQUENCES = 128  # for each worker; fewer make batches that are short or full of padding


def in_parallel(
    model: AuditedModel,
    sequences: Sequence[Encoded],
    batch_size: int | None,
    work: Callable[[list[int], Batch], None],
) -> None:
    """As `in_batches`, but `work` may be called from several threads at once, on different sequences."""
    threads = torch.get_num_threads()
    workers = min(threads, len(sequences) // FEWEST_SEQUENCES)
    if workers < 2 or not model.thread_safe or model.device.type != "cpu":
        return in_batches(model, sequences, batch_size, work)
    order = sorted(range(len(sequences)), key=lambda index: len(sequences[index]))

    def share(worker: int) -> None:
        torch.get_num_threads()  # a new thread takes the global setting at its first use, which would undo ours
        torch.set_num_threads(threads // workers)
        own = order[worker::workers]
        in_batches(
            model,
            [sequences[i] for i in own],
            batch_size,
            lambda rows, batch: work([own[i] for i in rows], batch),
        )

    try:
        with evaluating(model), ThreadPoolExecutor(workers) as pool:
            list(pool.map(share, range(workers)))
    finally:
        torch.set_num_threads(threads)
    return None
