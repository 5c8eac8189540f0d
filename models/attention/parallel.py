"""Batches side by side on a CPU.

Torch shares out only the large operations among its threads, and all but one wait during the rest.
With a batch for each thread, every core stays busy.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor

import torch

from attendb.models.attention.batches import (
    TOKENS_PER_CORE,
    Batch,
    Halving,
    evaluating,
    in_batches,
    plan_batches,
)
from attendb.models.attention.encoded import Encoded
from attendb.models.attention.model import AuditedModel

FEWEST_SEQUENCES = 128  # for each worker; fewer make batches that are short or full of padding
# Only some of a batch's sequences get a backward pass, so larger batches pay while all workers still end together.
BATCHES_PER_WORKER, MOST_GROWTH = 6, 4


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

    def begin() -> None:
        torch.get_num_threads()  # a new thread takes the global setting at its first use, which would undo ours
        torch.set_num_threads(threads // workers)
        torch.set_grad_enabled(False)

    least = TOKENS_PER_CORE * (threads // workers)
    even = sum(map(len, sequences)) // (workers * BATCHES_PER_WORKER)
    batches = plan_batches(model, sequences, batch_size, min(max(least, even), MOST_GROWTH * least))
    try:
        with evaluating(model), ThreadPoolExecutor(workers, initializer=begin) as pool:
            list(pool.map(Halving(model, sequences, work).run, batches))
    finally:
        torch.set_num_threads(threads)
    return None
