"""A classifier or a causal model from a folder or the hub. Code that comes with it is never run."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers import AutoModelForCausalLM, AutoModelForSequenceClassification, AutoTokenizer
from transformers.utils.hub import cached_file

from attendb.errors import InputError
from attendb.models.huggingface.classifier import Classifier, Granularity
from attendb.models.huggingface.codes import CausalModel, CodeClassifier, CodeReader
from attendb.models.huggingface.spelling import Spelling
from attendb.models.quiet import quiet


@quiet()
def load_classifier(
    name: str, revision: str | None = None, unit: Granularity = "word", max_tokens: int | None = None
) -> Classifier:
    network = _network(name, revision, causal=False)
    return Classifier(network, load_tokenizer(name, revision), unit, max_tokens)


@quiet()
def load_code_reader(
    name: str, revision: str | None, spelling: Spelling, max_tokens: int | None, causal: bool
) -> CodeReader:
    return (CausalModel if causal else CodeClassifier)(_network(name, revision, causal), spelling, max_tokens)


def _network(name: str, revision: str | None, causal: bool) -> Any:
    kind: Any = AutoModelForCausalLM if causal else AutoModelForSequenceClassification
    # Unless attention is eager, a configuration could name a kernel to download.
    options = {"attn_implementation": "eager", "dtype": torch.float32, "output_loading_info": True}
    with _loading(name):
        network, report = kind.from_pretrained(name, revision=revision, trust_remote_code=False, **options)
    or_outcome = "or add the `outcome` that a classifier predicts"
    if missing := sorted(report["missing_keys"]):
        wanted = f"trained to predict the next token, {or_outcome}" if causal else "fine-tuned to classify"
        raise InputError(
            f"{name} has no weights for {', '.join(missing[:3])}, so its predictions would be random; "
            f"name a model that was {wanted}"
        )
    kinds = network.config.architectures
    if causal and kinds and not any(each.endswith(("CausalLM", "LMHeadModel")) for each in kinds):
        raise InputError(f"{name} is a {kinds[0]}. On visits, name a causal language model, {or_outcome}.")
    return network


def load_tokenizer(name: str, revision: str | None) -> Any:
    with _loading(name):
        return AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=False)


def hub_snapshot(name: str, revision: str | None) -> Path:
    """The folder in which the hub's client keeps this revision. Its name is the commit."""
    with _loading(name):
        return Path(str(cached_file(name, "config.json", revision=revision))).parent


@contextmanager
def _loading(name: str) -> Iterator[None]:
    try:
        with quiet():
            yield
    except (OSError, ValueError, RuntimeError, ImportError, SafetensorError, pickle.PickleError) as error:
        if "trust_remote_code" in str(error):
            raise InputError(
                f"{name} needs code of its own, which attendb never runs; "
                'load it yourself, as a model of kind "python"'
            ) from error
        cause = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{name} could not be loaded: {cause}\n"
            "Check the hub id and the network, or give a folder written by save_pretrained."
        ) from error
