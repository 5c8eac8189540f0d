"""Memory that is used again. Fresh memory costs a page fault for every 4 KB, which an audit would feel."""

import threading
import weakref

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor


class _Spare(threading.local):
    def __init__(self) -> None:
        self.blocks: list[NDArray[np.float32]] = []


_SPARE = _Spare()
ALIGNMENT = 16  # floats: a cache line


def scratch(count: int) -> Tensor:
    """`count` floats, not initialised. They return to this thread's store once no tensor refers to them,
    and go with the thread."""
    blocks = _SPARE.blocks
    block = blocks.pop() if blocks else None
    if block is None or len(block) < count + ALIGNMENT:
        block = np.empty(2 * count + ALIGNMENT, np.float32)  # what is never touched takes no memory
    lent = block[-block.ctypes.data // block.itemsize % ALIGNMENT :][:count]
    weakref.finalize(lent, blocks.append, block)
    return torch.from_numpy(lent)
