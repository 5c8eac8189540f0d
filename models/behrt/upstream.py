"""Checkpoints in the layout of deepmedicine/BEHRT, read without running anything that they hold."""

import json
import math
import pickle
import re
from collections import OrderedDict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from torch import Tensor

from attendb.errors import InputError, StudyError
from attendb.models.behrt.checkpoint import save_behrt
from attendb.models.behrt.config import BehrtConfig
from attendb.models.behrt.network import assemble
from attendb.models.behrt.reading import FIRST_AGE, age_rows
from attendb.models.behrt.vocabulary import SPECIALS, Vocabulary

CODES, AGES = "embeddings.word_embeddings.weight", "embeddings.age_embeddings.weight"


def import_behrt(
    checkpoint: Path, vocabulary_file: Path, *, heads: int, age_step_months: int = 1, folder: Path
) -> None:
    """Write into `folder` what `load_behrt` reads. Sizes come from the weights; `heads` cannot."""
    weights, vocabulary = _read_weights(checkpoint), _read_vocabulary(vocabulary_file)
    if "classifier.weight" not in weights:
        raise InputError(f"{checkpoint} has no classifier.weight; give the model fine-tuned on next visits")
    try:
        config = BehrtConfig(
            width=weights[CODES].shape[1],
            layers=len({name.split(".")[2] for name in weights if name.startswith("encoder.layer.")}),
            heads=heads,
            feed_forward=len(weights["encoder.layer.0.intermediate.dense.weight"]),
            max_tokens=len(weights["embeddings.posi_embeddings.weight"]),
            age_step_months=age_step_months,
            max_age_years=math.ceil((len(weights[AGES]) - FIRST_AGE) * age_step_months / 12),
        )
    except (KeyError, IndexError) as error:
        raise InputError(
            f"{checkpoint} lacks {error}, so it is not in the deepmedicine/BEHRT layout"
        ) from error
    if config.width % heads:
        raise StudyError(
            f"{heads} heads do not divide the width of {checkpoint}, {config.width}; "
            "set heads to the num_attention_heads that it was trained with"
        )
    found = len(weights[CODES]), len(weights["classifier.weight"])
    if found != (len(vocabulary), len(vocabulary.labels)):
        raise InputError(
            f"{checkpoint} has {found[0]} tokens and {found[1]} labels, but {vocabulary_file} gives "
            f"{len(vocabulary)} and {len(vocabulary.labels)}; use the vocabulary that it was trained with"
        )
    # An age table that stops within a year is filled up with its last row, where older ages would land.
    weights[AGES] = weights[AGES][torch.arange(age_rows(config)).clamp(max=len(weights[AGES]) - 1)]
    try:
        model = assemble(weights, config, vocabulary)
    except RuntimeError as error:
        raise InputError(f"{checkpoint} is not in the deepmedicine/BEHRT layout: {error}") from error
    save_behrt(folder, model)


def _read_weights(path: Path) -> dict[str, Tensor]:
    try:
        if path.suffix == ".safetensors":
            state = safetensors.torch.load_file(path)
        else:
            state = torch.load(path, map_location="cpu", weights_only=True)
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error}; check the path") from error
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(
            f"{path} is damaged or holds more than tensors, and attendb runs no code from a checkpoint; "
            "save it again with torch.save(model.state_dict(), path)"
        ) from error
    if not isinstance(state, dict) or not all(isinstance(x, Tensor) for x in state.values()):
        raise InputError(
            f"{path} is not a bare state_dict; save it with torch.save(model.state_dict(), path)"
        )
    return {_renamed(str(name)): tensor for name, tensor in state.items()}


def _renamed(name: str) -> str:
    """Less DataParallel's prefix and BERT's, and with today's names for LayerNorm's parameters."""
    name = re.sub(r"^(module\.)?(bert\.)?", "", name)
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


class _DataOnly(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if (module, name) == ("collections", "OrderedDict"):
            return OrderedDict
        raise pickle.UnpicklingError(f"it asks for {module}.{name}, and attendb runs no code from a file")


def _read_vocabulary(path: Path) -> Vocabulary:
    try:
        with path.open("rb") as file:
            content = json.load(file) if path.suffix == ".json" else _DataOnly(file).load()
    except Exception as error:  # as above
        raise InputError(
            f"{path} cannot be read: {error}; give a pickle or JSON file of plain dicts"
        ) from error
    ids = content.get("token2idx") if isinstance(content, dict) else None
    if not isinstance(ids, dict):
        raise InputError(f"{path} has no dict called token2idx; give the vocabulary of the checkpoint")
    ids = {str(token): number for token, number in ids.items()}
    if any(type(number) is not int for number in ids.values()) or sorted(ids.values()) != [*range(len(ids))]:
        raise InputError(f"token2idx in {path} must number its tokens from 0, each number once")
    if missing := [name for name in ("UNK", "CLS", "SEP") if name not in ids]:
        raise InputError(f"token2idx in {path} lacks {', '.join(missing)}; give the checkpoint's vocabulary")
    return Vocabulary(
        specials={name: ids[name] for name in SPECIALS if name in ids},
        codes={token: number for token, number in ids.items() if token not in SPECIALS},
        labels=[token for token in ids if token == "UNK" or token not in SPECIALS],
    )
