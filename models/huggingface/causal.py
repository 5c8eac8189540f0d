"""A causal language model over codes, such as a GPT-2 or a Llama, asked for the next token."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attendb.errors import InputError
from attendb.models.attention.encoded import NO_UNIT, Encoded
from attendb.models.attention.probe import Probe
from attendb.models.history import History
from attendb.models.huggingface.wrapper import Wrapper, token_limit

_SPECIAL = re.compile(r"(?i)<.*>|\[.*\]|(.*\W)?(bos|eos|pad|start|end)")


@dataclass(frozen=True)
class Spelling:
    """How a history becomes the model's tokens."""

    ids: Mapping[str, int]
    sex_tokens: Mapping[str, str] = field(default_factory=dict)
    function: Callable[[History], Sequence[str]] | None = None
    """Gives the whole sequence. Without it, that is the first token, the sex and the codes, oldest first."""


class CausalModel(Wrapper):
    def __init__(self, network: Any, spelling: Spelling, max_tokens: int | None = None) -> None:
        super().__init__()
        config, size = network.config, network.get_output_embeddings().weight.shape[0]
        if not spelling.ids or not all(0 <= number < size for number in spelling.ids.values()):
            raise InputError(
                f"the vocabulary must give ids from 0 to {size - 1}; use the one that the model was trained with"
            )
        for token in set(spelling.sex_tokens.values()) - spelling.ids.keys():
            raise InputError(f"sex_tokens: the vocabulary has no token `{token}`; write it as the model does")
        self.spelling, self.max_tokens = spelling, token_limit(network, max_tokens)
        names = {number: token for token, number in spelling.ids.items()}
        self.labels = [names.get(number, f"<unnamed {number}>") for number in range(size)]
        # A configuration that was never told of such tokens has its architecture's defaults, which name others.
        given = [getattr(config, f"{role}_token_id", None) for role in ("bos", "eos", "pad")]
        self.special = [x for x in given if isinstance(x, int) and _SPECIAL.fullmatch(names.get(x, ""))]
        self.start = given[:1] if given[0] in self.special else []
        self._adopt(network)

    def encode(self, item: History) -> Encoded:
        ids, function = self.spelling.ids, self.spelling.function
        if function:
            kept, tokens = [], list(function(item))
            if not all(isinstance(token, str) for token in tokens):
                raise InputError("the function in `sequence` must return a list of tokens as text")
        else:
            sex = self.spelling.sex_tokens.get(item.sex or "")
            kept, tokens = (
                [*self.start, *([ids[sex]] if sex else [])],
                [code for visit in item.visits for code in visit],
            )
        known, room = [ids[token] for token in tokens if token in ids], self.max_tokens - len(kept)
        sequence = np.array([*kept, *known[-room:]], dtype=np.int64)
        is_unit = ~np.isin(sequence, self.special)
        if not len(sequence):  # nothing that it knows, and yet it must be asked
            return Encoded({"input_ids": np.zeros(1, np.int64)}, np.full(1, NO_UNIT), [])
        units = np.where(is_unit, is_unit.cumsum() - 1, NO_UNIT)
        return Encoded(
            {"input_ids": sequence}, units, [self.labels[x] for x in sequence[is_unit]], len(known) > room
        )

    def _run(self, inputs: Mapping[str, Tensor], mask: Tensor, probe: Probe, attentions: bool) -> Any:
        """The head reads each sequence's last position alone, which spares a row of logits for every other."""
        last = (torch.arange(len(mask), device=mask.device), mask.sum(1) - 1)
        with self.network.get_output_embeddings().register_forward_pre_hook(lambda _, x: x[0][last][:, None]):
            output = super()._run(inputs, mask, probe, attentions)
        output.logits = output.logits[:, 0]
        return output

    def untrained(self) -> "CausalModel":
        return CausalModel(self._fresh_network(), self.spelling, self.max_tokens)

    def _trial_inputs(self) -> list[Encoded]:
        ids = np.arange(len(self.labels))[::-1]
        return [Encoded({"input_ids": np.resize(ids, n)}, np.arange(n), [""] * n) for n in (3, 2)]
