"""Skip-gram vectors for a small vocabulary, such as POS tags."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray

WINDOW = 2
STEPS = 200


@torch.enable_grad()
def skipgram(sequences: Sequence[NDArray[np.int64]], symbols: int, size: int) -> torch.Tensor:
    """A vector for each symbol, trained to predict its neighbours.

    With a few dozen symbols the loss is a function of the pair counts alone, so the full softmax is cheap
    and nothing needs sampling.
    """
    gap = np.full(WINDOW, symbols)
    text = np.concatenate([part for sequence in sequences for part in (sequence, gap)])
    pairs = np.zeros((symbols + 1, symbols + 1), dtype=np.float32)
    for distance in range(1, WINDOW + 1):
        np.add.at(pairs, (text[:-distance], text[distance:]), 1)
    counts = torch.from_numpy(pairs + pairs.T)[:symbols, :symbols]

    centres, contexts = ((0.1 * torch.randn(symbols, size)).requires_grad_() for _ in range(2))
    optimiser = torch.optim.Adam([centres, contexts], lr=0.03)
    for _ in range(STEPS):
        optimiser.zero_grad()
        (-(counts * (centres @ contexts.T).log_softmax(-1)).mean()).backward()
        optimiser.step()
    return (centres / centres.std()).detach()
