"""Where a model runs."""

import torch

from attendb.errors import StudyError


def pick_device(name: str = "auto") -> torch.device:
    """The device called `name`: "cpu", "cuda" or "cuda:N". "auto" is CUDA where present, else the CPU."""
    if name == "auto":
        return torch.device("cuda" if torch.cuda.is_available() else "cpu")
    usable = ["cpu", *(f"cuda:{index}" for index in range(torch.cuda.device_count()))]
    if ("cuda:0" if name == "cuda" else name) not in usable:
        raise StudyError(f'device "{name}" is not on this machine; use "auto" or one of: {", ".join(usable)}')
    return torch.device(name)
