"""A Hugging Face network as an audited model, whatever it reads.

Architectures differ, and some break assumptions silently. So none is trusted: a short trial with eager
attention shows how the model behaves, and the fast path is used only if it gives the same figures.
"""

import copy
import logging
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attendb.errors import InputError, StudyError
from attendb.models.attention.batches import Batch
from attendb.models.attention.capture import CaptureSettings, capture
from attendb.models.attention.encoded import MOST_TOKENS, Encoded
from attendb.models.attention.model import AuditedModel
from attendb.models.attention.probe import Probe
from attendb.models.huggingface.fast_attention import fast_copy, plain_copy, probing

# What a model raises when it is used in a way that its authors did not foresee.
_INCOMPATIBLE = ArithmeticError, AttributeError, LookupError, RuntimeError, TypeError, ValueError, InputError


class Wrapper(AuditedModel):
    """A subclass sets `labels`, writes `encode` and `_trial_inputs`, and then calls `_adopt`."""

    @abstractmethod
    def _trial_inputs(self) -> Sequence[Encoded]:
        """Two short sequences of different lengths."""

    def _adopt_classifier(self, network: Any) -> None:
        config = network.config
        if config.problem_type == "regression":
            raise InputError(
                f'{type(network).__name__} has problem_type = "regression", so its output is a value and no '
                'log-odds. If that value is a probability, return it from a function of kind = "python". If the '
                'model was trained on log-odds after all, write "multi_label_classification" in its config.json.'
            )
        self.labels = [str(config.id2label[index]) for index in range(config.num_labels)]
        self.multi_label = config.num_labels == 1 or config.problem_type == "multi_label_classification"
        self._adopt(network)

    def _adopt(self, network: Any) -> None:
        """`network` may be in training mode or use fused attention; it is left as it is."""
        if network.config.is_encoder_decoder:
            raise InputError(
                f"{type(network).__name__} is an encoder-decoder, whose layers attend over two sequences; "
                "audit an encoder or a decoder, or wrap it as a model of your own"
            )
        self.pad_id: int | None = network.config.pad_token_id
        self.network, self.fast = plain_copy(network), False
        try:
            expected = self._study_plain()
        except _INCOMPATIBLE as error:
            raise InputError(
                f"{type(network).__name__} does not give one square attention matrix per layer and one "
                "embedding per token, so it cannot be audited as it is; "
                "wrap it as a model of your own, or import its triplets"
            ) from error
        plain = self.network
        try:
            if network.is_backend_compatible():
                self.network, self.fast = fast_copy(network), True
                if _agree(expected, self._trial(batch_size=2)):
                    return
        except _INCOMPATIBLE as error:
            logging.getLogger("attendb").debug("the fast path failed its trial: %s", error)
        self.network, self.fast = plain, False
        logging.getLogger("attendb").info("%s runs on the slower, eager path", type(network).__name__)

    def forward(self, inputs: Mapping[str, Tensor], mask: Tensor, probe: Probe) -> Tensor:
        output = self._run(inputs, mask, probe, attentions=bool(probe.layers) and not self.fast)
        for layer, weights in enumerate(output.attentions or ()):
            probe.record(layer, weights)
        logits: Tensor = output.logits
        return logits

    def _fresh_network(self) -> Any:
        config = copy.deepcopy(self.network.config)
        config.pad_token_id = self.pad_id
        return type(self.network)._from_config(config, attn_implementation="eager")

    def _run(self, inputs: Mapping[str, Tensor], mask: Tensor, probe: Probe, attentions: bool) -> Any:
        padded = {**inputs, "input_ids": inputs["input_ids"].where(mask, self.network.config.pad_token_id)}
        with probing(probe):
            return self.network(
                **padded, attention_mask=mask.long(), output_attentions=attentions, return_dict=True
            )

    def _study_plain(self) -> Any:
        """Find the layers, whether the model is causal and whether padding changes it; return its figures."""
        batch = Batch.of(self._trial_inputs()[:1], self.device)
        with torch.no_grad():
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

    def _trial(self, batch_size: int) -> Any:
        # Each position is its own unit, so that even a tokenizer for another script shows something.
        sequences = [Encoded(x.inputs, np.arange(len(x)), [""] * len(x)) for x in self._trial_inputs()]
        settings = CaptureSettings(top_k=len(self.labels), lenses=["layers"], batch_size=batch_size)
        found = capture(self, sequences, [[0], [min(1, len(self.labels) - 1)]], settings)
        columns = [found.sequences.probability, found.units.gradient, *found.triplets.lenses.values()]
        return np.concatenate(columns)


def _agree(expected: Any, found: Any) -> bool:
    return bool(np.allclose(found, expected, rtol=1e-3, atol=1e-5))


def token_limit(network: Any, wanted: int | None, limit: int = MOST_TOKENS) -> int:
    """`wanted`, or else as far as the network reads, within `limit`."""
    config, limit = network.config, min(limit, MOST_TOKENS)
    if (positions := getattr(config, "max_position_embeddings", None) or 0) > 0:
        table = getattr(getattr(network.base_model, "embeddings", None), "position_embeddings", None)
        reserved = getattr(table, "padding_idx", None)  # RoBERTa counts positions from past this row
        limit = min(limit, positions if reserved is None else positions - reserved - 1)
    if getattr(config, "attention_type", None) == "block_sparse":  # BigBird's attention is full up to here
        limit = min(limit, (5 + 2 * config.num_random_blocks) * config.block_size)
    if wanted and wanted > limit:
        raise StudyError(f"max_tokens = {wanted}, but the model reads at most {limit}; lower it")
    return wanted or limit
