"""A trained BEHRT on disk: weights, configuration and vocabulary, none of which can run code."""

import json
from dataclasses import asdict
from pathlib import Path

import safetensors.torch

from attendb.errors import InputError
from attendb.models.behrt.config import BehrtConfig
from attendb.models.behrt.network import Behrt, assemble
from attendb.models.behrt.vocabulary import Vocabulary
from attendb.models.bins import Bins
from attendb.models.device import pick_device
from attendb.models.files import replacing, write_json

WEIGHTS, CONFIG, VOCABULARY = "model.safetensors", "config.json", "vocabulary.json"


def save_behrt(folder: Path, model: Behrt) -> None:
    write_json(folder / CONFIG, asdict(model.config))
    write_json(folder / VOCABULARY, asdict(model.vocabulary))
    with replacing(folder / WEIGHTS) as file:
        file.write(safetensors.torch.save({name: x.cpu() for name, x in model.state_dict().items()}))


def load_behrt(folder: Path, device: str = "auto") -> Behrt:
    try:
        config = BehrtConfig(**json.loads((folder / CONFIG).read_bytes()))
        saved = json.loads((folder / VOCABULARY).read_bytes())
        vocabulary = Vocabulary(**saved | {"bins": Bins(**saved.get("bins", {}))})
        model = assemble(safetensors.torch.load_file(folder / WEIGHTS), config, vocabulary)
    except (OSError, ValueError, KeyError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        raise InputError(
            f"{folder} holds no usable BEHRT checkpoint ({error}); restore it, or train the model again"
        ) from error
    return model.to(pick_device(device))
