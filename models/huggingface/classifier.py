"""A Hugging Face sequence classifier as an audited model.

Architectures differ, and some break assumptions silently. So none is trusted: a short trial with eager
attention shows how the model behaves, and the fast path is used only if it gives the same figures.
"""

import copy
import json
import logging
from collections.abc import Mapping
from typing import Any

import numpy as np
from torch import Tensor

from attendb.errors import InputError, StudyError
from attendb.models.attention.batches import Batch, evaluating
from attendb.models.attention.capture import CaptureSettings, capture
from attendb.models.attention.encoded import Encoded
from attendb.models.attention.model import AuditedModel
from attendb.models.attention.probe import Probe
from attendb.models.huggingface.fast_attention import fast_copy, plain_copy, probing
from attendb.models.huggingface.words import Granularity, encode_text

DEFAULT_MAX_TOKENS = 512
TRIAL_TEXTS = ("No pain now, but I could not sleep.", "It helped.")
# What a model raises when it is used in a way that its authors did not foresee.
_INCOMPATIBLE = (
    ArithmeticError,
    AttributeError,
    LookupError,
    RuntimeError,
    TypeError,
    ValueError,
    InputError,
)


class Classifier(AuditedModel):
    """`network` may be in training mode or use fused attention; it is left as it is."""

    def __init__(
        self, network: Any, tokenizer: Any, unit: Granularity = "word", max_tokens: int | None = None
    ) -> None:
        super().__init__()
        _check(network, tokenizer)
        config = network.config
        self.tokenizer, self.unit = tokenizer, unit
        self.max_tokens = _token_limit(network, tokenizer, max_tokens)
        self.labels = [str(config.id2label[index]) for index in range(config.num_labels)]
        self.multi_label = config.problem_type == "multi_label_classification"
        self.pad_id: int | None = config.pad_token_id
        self.network, self.fast = plain_copy(network), False
        try:
            expected = self._study_plain()
        except _INCOMPATIBLE as error:
            raise InputError(
                f"{type(network).__name__} does not give one square attention matrix per layer and one "
                "embedding per token, so it cannot be audited as it is; "
                "wrap it as a model of your own, or import its triplets"
            ) from error
        if not self._try_fast(network, expected):
            logging.getLogger("attendb").info("%s runs on the slower, eager path", type(network).__name__)

    def encode(self, item: str) -> Encoded:
        return encode_text(self.tokenizer, item, self.unit, self.max_tokens)

    def forward(self, inputs: Mapping[str, Tensor], mask: Tensor, probe: Probe) -> Tensor:
        output = self._run(inputs, mask, probe, attentions=bool(probe.layers) and not self.fast)
        for layer, weights in enumerate(output.attentions or ()):
            probe.record(layer, weights)
        logits: Tensor = output.logits
        return logits

    def identity(self) -> object:
        pieces = json.loads(self.tokenizer.backend_tokenizer.to_str())
        config = json.loads(self.network.config.to_json_string(use_diff=False))
        # Calls change these, or they say only where the model came from.
        pieces |= {"truncation": None, "padding": None}
        config |= {"pad_token_id": self.pad_id, "_name_or_path": None, "transformers_version": None}
        return json.dumps(
            [pieces, self.tokenizer.truncation_side, config, self.unit, self.max_tokens], sort_keys=True
        )

    def untrained(self) -> "Classifier":
        config = copy.deepcopy(self.network.config)
        config.pad_token_id = self.pad_id
        network = type(self.network)._from_config(config, attn_implementation="eager")
        return Classifier(network, self.tokenizer, self.unit, self.max_tokens)

    def _run(self, inputs: Mapping[str, Tensor], mask: Tensor, probe: Probe, attentions: bool) -> Any:
        ids, pad = inputs["input_ids"], self.pad_id
        if pad is None:
            # GPT-2 has no padding token, yet finds a text's end by it. Any id that is not in use will do.
            used = set(ids[mask].tolist())
            pad = self.network.config.pad_token_id = min(set(range(len(used) + 1)) - used)
        padded = {**inputs, "input_ids": ids.where(mask, pad)}
        with probing(probe):
            return self.network(
                **padded, attention_mask=mask.long(), output_attentions=attentions, return_dict=True
            )

    def _study_plain(self) -> Any:
        """Find the layers, whether the model is causal and whether padding changes it; return its figures."""
        batch = Batch.of([self.encode(TRIAL_TEXTS[0])], self.device)
        with evaluating(self):
            attentions = self._run(batch.inputs, batch.mask, Probe(), attentions=True).attentions
        if not attentions:
            raise InputError("it returns no attention")
        self.n_layers = len(attentions)
        self.causal = not any(weights.triu(1).any() for weights in attentions)
        alone = self._trial(batch_size=1)
        try:
            self.ignores_padding = _agree(alone, self._trial(batch_size=2))
        except InputError:
            self.ignores_padding = False
        return alone

    def _try_fast(self, network: Any, expected: Any) -> bool:
        plain = self.network
        try:
            if network.is_backend_compatible():
                self.network, self.fast = fast_copy(network), True
                if _agree(expected, self._trial(batch_size=2)):
                    return True
        except _INCOMPATIBLE as error:
            logging.getLogger("attendb").debug("the fast path failed its trial: %s", error)
        self.network, self.fast = plain, False
        return False

    def _trial(self, batch_size: int) -> Any:
        sequences = [self.encode(text) for text in TRIAL_TEXTS]
        # Each position is its own unit, so that even a tokenizer for another script shows something.
        sequences = [Encoded(x.inputs, np.arange(len(x)), [""] * len(x)) for x in sequences]
        settings = CaptureSettings(top_k=len(self.labels), lenses=["layers"], batch_size=batch_size)
        found = capture(self, sequences, [[0], [1]], settings)
        columns = [found.sequences.probability, found.units.gradient, *found.triplets.lenses.values()]
        return np.concatenate(columns)


def _agree(expected: Any, found: Any) -> bool:
    return bool(np.allclose(found, expected, rtol=1e-3, atol=1e-5))


def _check(network: Any, tokenizer: Any) -> None:
    name, config = type(network).__name__, network.config
    if config.is_encoder_decoder:
        raise InputError(
            f"{name} is an encoder-decoder, whose layers attend over two sequences; "
            "audit an encoder or a decoder, or wrap it as a model of your own"
        )
    if not name.endswith("ForSequenceClassification") or config.num_labels < 2:
        raise InputError(f"{name} is not a classifier with at least two labels; name a model that is")
    if not tokenizer.is_fast:
        raise InputError(f"the tokenizer of {name} does not say where its pieces lie; add a tokenizer.json")
    if len(tokenizer) <= len(tokenizer.all_special_ids):
        raise InputError(f"the tokenizer of {name} has no vocabulary; save the tokenizer beside the model")
    if tokenizer.vocab_size > network.get_input_embeddings().num_embeddings:
        raise InputError(f"the tokenizer has more pieces than {name}; use the one that it was trained with")


def _token_limit(network: Any, tokenizer: Any, wanted: int | None) -> int:
    limit: int = tokenizer.model_max_length
    if (positions := getattr(network.config, "max_position_embeddings", None) or 0) > 0:
        table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
        reserved = getattr(table, "padding_idx", None)  # RoBERTa counts positions from past this row
        limit = min(limit, positions if reserved is None else positions - reserved - 1)
    if wanted and wanted > limit:
        raise StudyError(f"max_tokens = {wanted}, but the model reads at most {limit}; lower it")
    return wanted or min(limit, DEFAULT_MAX_TOKENS)
