"""A linear-chain CRF. A text is read as if a tag 0 (O) stood before it and after it.

Scores are (B, T, C) for B documents, T tokens and C tags. A forbidden transition is minus infinity.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional as F


def negative_log_likelihood(scores: Tensor, transitions: Tensor, tags: Tensor, present: Tensor) -> Tensor:
    """One value for each document. `tags` is 0 wherever `present` is false."""
    chain = F.pad(tags, (1, 1))
    moves = transitions[chain[:, :-1], chain[:, 1:]].where(F.pad(present, (1, 0), value=True), 0.0)
    emitted = scores.gather(2, tags[..., None])[..., 0].where(present, 0.0)
    return log_partition(scores, transitions, present) - moves.sum(1) - emitted.sum(1)


def log_partition(scores: Tensor, transitions: Tensor, present: Tensor) -> Tensor:
    """The forward algorithm as a product of one matrix a token, taken pairwise in log T rounds."""
    # Doubles, rescaled in each round, hold the products without a logsumexp over C³ terms.
    moves = transitions.double().exp()
    peak = scores.detach().amax(-1, keepdim=True)
    identity = torch.eye(len(moves), dtype=moves.dtype, device=moves.device)
    steps = (moves * (scores - peak).double().exp()[:, :, None]).where(present[..., None, None], identity)
    total = peak[..., 0].where(present, 0.0).sum(1).double()
    while steps.shape[1] > 1:
        if steps.shape[1] % 2:
            steps = torch.cat([steps, identity.expand_as(steps[:, :1])], 1)
        steps = torch.matmul(*steps.unflatten(1, (-1, 2)).unbind(2))
        scale = steps.detach().amax((2, 3), keepdim=True)
        steps = steps / scale
        total = total + scale.log().sum((1, 2, 3))
    return (total + (steps[:, 0, 0] @ moves[:, 0]).log()).to(scores.dtype)


def viterbi(
    scores: NDArray[np.float32], transitions: NDArray[np.float32], lengths: NDArray[np.int64]
) -> NDArray[np.int64]:
    """The best tags, (B, T), with 0 on padding."""
    count, steps, _ = scores.shape
    best = np.full_like(scores[:, 0], -np.inf)
    best[:, 0] = 0
    sources = []
    for t in range(steps):
        options = best[:, :, None] + transitions
        sources.append(options.argmax(1))
        best = np.where((t < lengths)[:, None], options.max(1) + scores[:, t], best)
    tag = (best + transitions[:, 0]).argmax(1)
    tags = np.zeros((count, steps), dtype=np.int64)
    for t in reversed(range(steps)):
        tags[:, t] = np.where(t < lengths, tag, 0)
        tag = np.where(t < lengths, sources[t][np.arange(count), tag], tag)
    return tags
