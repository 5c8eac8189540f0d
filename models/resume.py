"""The file from which an interrupted training goes on."""

import zipfile
from pathlib import Path
from typing import Any

import torch

from attendb.models.files import replacing


def save_progress(path: Path, state: dict[str, Any]) -> None:
    with replacing(path) as file:
        torch.save(state, file)


def saved_progress(path: Path) -> dict[str, Any]:
    """Nothing if the file is missing or damaged: the training then starts anew."""
    try:
        with zipfile.ZipFile(path) as archive:  # torch does not check its own checksums
            return {} if archive.testzip() else dict(torch.load(path, map_location="cpu", weights_only=True))
    except Exception:
        return {}
