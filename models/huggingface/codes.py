"""Hugging Face models that read a patient's codes: classifiers, and causal language models."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attendb.errors import InputError
from attendb.models.attention.encoded import MOST_TOKENS, NO_UNIT, Encoded
from attendb.models.attention.probe import Probe
from attendb.models.effects.tree import Tree
from attendb.models.history import History
from attendb.models.huggingface.fast_attention import BLANK, probing
from attendb.models.huggingface.spelling import Spelling
from attendb.models.huggingface.wrapper import Wrapper, token_limit

_SPECIAL = re.compile(r"(?i)<.*>|\[.*\]|(.*\W)?(bos|eos|pad|start|end)")


class CodeReader(Wrapper):
    """A subclass sets `labels`, and then calls `_adopt`."""

    def __init__(self, network: Any, spelling: Spelling, max_tokens: int | None) -> None:
        super().__init__()
        config, size = network.config, network.get_input_embeddings().weight.shape[0]
        if not spelling.ids or not all(0 <= number < size for number in spelling.ids.values()):
            raise InputError(
                f"the vocabulary must give ids from 0 to {size - 1}; use the one that the model was trained with"
            )
        for token in (x for x in spelling.sex_tokens.values() if x not in spelling):
            raise InputError(f"sex_tokens: the vocabulary has no token `{token}`; write it as the model does")
        for tokens in (x for x in spelling.bins.tokens.values() if not any(map(spelling.__contains__, x))):
            raise InputError(
                f"bins: the vocabulary has no token `{tokens[0]}`; give the `tokens` that the model has"
            )
        self.spelling, self.bins, self.exclusive = spelling, spelling.bins, spelling.bins.levels(spelling)
        limit = getattr(spelling.tokenizer, "model_max_length", MOST_TOKENS)
        self.max_tokens = token_limit(network, max_tokens, limit)
        names = {number: token for token, number in spelling.ids.items()}
        self.names = [names.get(number, f"<unnamed {number}>") for number in range(size)]
        # A configuration that was never told of such tokens has its architecture's defaults, which name others.
        given = [getattr(config, f"{role}_token_id", None) for role in ("bos", "eos", "pad")]
        self.bos, self.eos, pad = (
            [x] if isinstance(x, int) and _SPECIAL.fullmatch(names.get(x, "")) else [] for x in given
        )
        self.frame = (
            {"input_ids": (self.bos, 0, list[int]())} if spelling.tokenizer is None else spelling.frame()
        )
        start, _, end = self.frame["input_ids"]
        self.special = spelling.special.union(self.bos, self.eos, pad, start, end)

    def binned(self, history: History) -> History:
        return self.spelling.binned(history)

    def encode(self, item: History) -> Encoded:
        """A history that is too long loses its oldest codes, but not the sex or a special token that starts it."""
        spelling, (start, _, end) = self.spelling, self.frame["input_ids"]
        kept, tokens = self._tokens(self.binned(item))
        if spelling.function:
            start, end = [], []
        room = self.max_tokens - len(start) - len(end)
        room -= sum(len(spelling.pieces(x, first=True)) for x in kept)
        cut = len(tokens)
        while cut and len(spelling.pieces(tokens[cut - 1], first=not kept)) <= room:
            cut -= 1
            room -= len(spelling.pieces(tokens[cut]))
        ids, units, read = [*start], [NO_UNIT] * len(start), list[str]()
        for place, token in enumerate([*kept, *tokens[cut:]]):
            pieces = spelling.pieces(token, first=not place)
            ids += pieces
            units += [NO_UNIT if x in self.special else len(read) for x in pieces]
            read += [token] * (not self.special.issuperset(pieces))
        ids += end
        if not ids and not any(item.visits):
            raise InputError("the model has no start token, so it cannot be asked about an empty history")
        ids = ids or [BLANK]  # it knows none of the codes, and yet it must be asked
        inputs = {"input_ids": np.array(ids)}
        for name, (before, inside, after) in self.frame.items():
            if name not in inputs:
                opened = [*before, *[inside] * len(ids)][: len(ids) - len(end)]
                inputs[name] = np.array(opened + after[: len(end)])
        return Encoded(inputs, np.array(units + [NO_UNIT] * (len(ids) - len(units))), read, cut > 0)

    def _tokens(self, history: History) -> tuple[list[str], list[str]]:
        """Those that are always read, and those that may be cut."""
        spelling = self.spelling
        if not spelling.function:
            sex = spelling.sex_tokens.get(history.sex or "")
            return [sex] if sex else [], [code for visit in history.visits for code in visit]
        tokens = list(spelling.function(history))
        if not all(isinstance(token, str) for token in tokens):
            raise InputError("the function in `sequence` must return a list of tokens as text")
        kept = [first for first in tokens[:1] if spelling.ids.get(first) in self.special]
        return kept, tokens[len(kept) :]

    def untrained(self) -> "CodeReader":
        return type(self)(self._fresh_network(), self.spelling, self.max_tokens)

    def _trial_inputs(self) -> list[Encoded]:
        ids = np.setdiff1d(np.arange(len(self.names)), list(self.special))[::-1]
        return [Encoded({"input_ids": np.resize(ids, n)}, np.arange(n), [""] * n) for n in (3, 2)]


class CodeClassifier(CodeReader):
    def __init__(self, network: Any, spelling: Spelling, max_tokens: int | None = None) -> None:
        super().__init__(network, spelling, max_tokens)
        self._adopt_classifier(network)
        if spelling.tokenizer is None:
            start, end = ([spelling.ids[x]] if x in spelling.ids else [] for x in ("[CLS]", "[SEP]"))
            if not start:  # an encoder's input is closed too, as RoBERTa's is
                start, end = self.bos, [] if self.causal else self.eos
            self.frame = {"input_ids": (start, 0, end)}


class CausalModel(CodeReader):
    """Such as a GPT-2 or a Llama, asked for the next token."""

    def __init__(self, network: Any, spelling: Spelling, max_tokens: int | None = None) -> None:
        super().__init__(network, spelling, max_tokens)
        self.labels = self.names
        # The history is to go on, so a token that would end it is left off.
        self.frame = {name: (before, inside, []) for name, (before, inside, _) in self.frame.items()}
        self._adopt(network)

    def _run(self, inputs: Mapping[str, Tensor], mask: Tensor, probe: Probe, attentions: bool) -> Any:
        """The head reads each sequence's last position alone, which spares a row of logits for every other."""
        last = (torch.arange(len(mask), device=mask.device), mask.sum(1) - 1)
        with self.network.get_output_embeddings().register_forward_pre_hook(lambda _, x: x[0][last][:, None]):
            output = super()._run(inputs, mask, probe, attentions)
        output.logits = output.logits[:, 0]
        return output

    @property
    def along(self) -> Callable[[Tree], Tensor] | None:
        """Other architectures may have windows or biases in their attention, of which a tree knows nothing."""
        return self._along if self.fast and self.network.config.model_type in ("gpt2", "llama") else None

    def _along(self, tree: Tree) -> Tensor:
        unused = torch.zeros(1, 1, 1, 1, device=self.device)  # with four dimensions it is not expanded
        with probing(Probe(tree=tree)):
            output = self.network(
                **tree.inputs, attention_mask=unused, position_ids=tree.positions, logits_to_keep=tree.last
            )
        logits: Tensor = output.logits[0]
        return logits
