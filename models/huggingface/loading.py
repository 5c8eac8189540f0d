"""A classifier from a folder or the hub. Code that comes with it is never run."""

import pickle
from pathlib import Path

import torch
from safetensors import SafetensorError
from transformers import AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils.hub import cached_file

from attendb.errors import InputError
from attendb.models.device import pick_device
from attendb.models.huggingface.classifier import Classifier
from attendb.models.huggingface.words import Granularity
from attendb.models.quiet import quiet


def load_classifier(
    name: str,
    *,
    revision: str | None = None,
    unit: Granularity = "word",
    max_tokens: int | None = None,
    device: str = "auto",
) -> Classifier:
    where = pick_device(device)
    with quiet():
        try:
            network, report = AutoModelForSequenceClassification.from_pretrained(
                name,
                revision=revision,
                trust_remote_code=False,
                attn_implementation="eager",  # a configuration could otherwise name a kernel to download
                dtype=torch.float32,
                output_loading_info=True,
            )
            tokenizer = AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)
        except (OSError, ValueError, RuntimeError, ImportError, SafetensorError, pickle.PickleError) as error:
            if "trust_remote_code" in str(error):
                raise InputError(
                    f"{name} needs code of its own, which attendb never runs; "
                    'load it yourself, as a model of kind "python"'
                ) from error
            raise _unloadable(name, error) from error
        if missing := sorted(report["missing_keys"]):
            raise InputError(
                f"{name} has no weights for {', '.join(missing[:3])}, so its predictions would be random; "
                "name a model that was fine-tuned to classify"
            )
        return Classifier(network, tokenizer, unit, max_tokens).to(where)


def hub_snapshot(name: str, revision: str | None) -> Path:
    """The folder in which the hub's client keeps this revision. Its name is the commit."""
    try:
        with quiet():
            return Path(str(cached_file(name, "config.json", revision=revision))).parent
    except (OSError, ValueError) as error:
        raise _unloadable(name, error) from error


def _unloadable(name: str, error: Exception) -> InputError:
    cause = str(error).strip().partition("\n")[0]
    return InputError(
        f"{name} could not be loaded as a sequence classifier: {cause}\n"
        "Check the hub id and the network, or give a folder written by save_pretrained."
    )
