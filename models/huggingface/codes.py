"""Hugging Face models that read a patient's codes, and the classifier among them."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from attendb.errors import InputError
from attendb.models.attention.encoded import NO_UNIT, Encoded
from attendb.models.bins import Bins
from attendb.models.history import History
from attendb.models.huggingface.wrapper import Wrapper, token_limit

_SPECIAL = re.compile(r"(?i)<.*>|\[.*\]|(.*\W)?(bos|eos|pad|start|end)")
_BERTS = ("[CLS]", "[SEP]", "[PAD]", "[UNK]", "[MASK]")


@dataclass(frozen=True)
class Spelling:
    """How a history becomes the model's tokens."""

    ids: Mapping[str, int]
    sex_tokens: Mapping[str, str] = field(default_factory=dict)
    function: Callable[[History], Sequence[str]] | None = None
    """Gives the whole sequence. Without it, that is the first token, the sex and the codes, oldest first."""
    bins: Bins = field(default_factory=Bins)
    frame: tuple[Sequence[int], Sequence[int]] | None = None
    """The ids that a classifier's tokenizer puts before and after any input."""


class CodeReader(Wrapper):
    """A subclass sets `labels`, and then calls `_adopt`."""

    def __init__(self, network: Any, spelling: Spelling, max_tokens: int | None) -> None:
        super().__init__()
        config, size = network.config, network.get_input_embeddings().weight.shape[0]
        if not spelling.ids or not all(0 <= number < size for number in spelling.ids.values()):
            raise InputError(
                f"the vocabulary must give ids from 0 to {size - 1}; use the one that the model was trained with"
            )
        for token in set(spelling.sex_tokens.values()) - spelling.ids.keys():
            raise InputError(f"sex_tokens: the vocabulary has no token `{token}`; write it as the model does")
        for tokens in (
            tokens for tokens in spelling.bins.tokens.values() if spelling.ids.keys().isdisjoint(tokens)
        ):
            raise InputError(
                f"bins: the vocabulary has no token `{tokens[0]}`; give the `tokens` that the model has"
            )
        self.spelling, self.max_tokens = spelling, token_limit(network, max_tokens)
        self.exclusive = spelling.bins.levels(spelling.ids)
        names = {number: token for token, number in spelling.ids.items()}
        self.names = [names.get(number, f"<unnamed {number}>") for number in range(size)]
        # A configuration that was never told of such tokens has its architecture's defaults, which name others.
        given = [getattr(config, f"{role}_token_id", None) for role in ("bos", "eos", "pad")]
        self.special = [x for x in given if isinstance(x, int) and _SPECIAL.fullmatch(names.get(x, ""))]
        self.start: Sequence[Any] = given[:1] if given[0] in self.special else []
        self.end: Sequence[int] = []

    def binned(self, history: History) -> History:
        return self.spelling.bins.binned(history)

    def encode(self, item: History) -> Encoded:
        """A history that is too long loses its oldest codes, but not a special token that starts it."""
        ids, function, item = self.spelling.ids, self.spelling.function, self.binned(item)
        tokens = list(function(item)) if function else [code for visit in item.visits for code in visit]
        if function and not all(isinstance(token, str) for token in tokens):
            raise InputError("the function in `sequence` must return a list of tokens as text")
        known = [ids[token] for token in tokens if token in ids]
        if function:
            kept = [first for first in known[:1] if first in self.special]
            known = known[len(kept) :]
        else:
            sex = self.spelling.sex_tokens.get(item.sex or "")
            kept, known = [*self.start, *([ids[sex]] if sex else [])], [*known, *self.end]
        room = self.max_tokens - len(kept)
        sequence = np.array([*kept, *known[-room:]], dtype=np.int64)
        is_unit = ~np.isin(sequence, self.special)
        if not len(sequence):  # nothing that it knows, and yet it must be asked
            return Encoded({"input_ids": np.zeros(1, np.int64)}, np.full(1, NO_UNIT), [])
        units = np.where(is_unit, is_unit.cumsum() - 1, NO_UNIT)
        return Encoded(
            {"input_ids": sequence}, units, [self.names[x] for x in sequence[is_unit]], len(known) > room
        )

    def _trial_inputs(self) -> list[Encoded]:
        ids = np.setdiff1d(np.arange(len(self.names)), self.special)[::-1]
        return [Encoded({"input_ids": np.resize(ids, n)}, np.arange(n), [""] * n) for n in (3, 2)]


class CodeClassifier(CodeReader):
    def __init__(self, network: Any, spelling: Spelling, max_tokens: int | None = None) -> None:
        super().__init__(network, spelling, max_tokens)
        config, ids = network.config, spelling.ids
        if spelling.frame is not None:
            self.start, self.end = spelling.frame
        elif "[CLS]" in ids:
            self.start, self.end = [ids["[CLS]"]], [ids["[SEP]"]] if "[SEP]" in ids else []
        self.special += [*self.start, *self.end, *(ids[token] for token in _BERTS if token in ids)]
        self.labels = [str(config.id2label[index]) for index in range(config.num_labels)]
        self.multi_label = config.num_labels == 1 or config.problem_type == "multi_label_classification"
        self._adopt(network)

    def untrained(self) -> "CodeClassifier":
        return CodeClassifier(self._fresh_network(), self.spelling, self.max_tokens)


def tokenizer_frame(tokenizer: Any) -> tuple[list[int], list[int]]:
    """What it puts before and after a token."""
    token = min(tokenizer.get_vocab().keys() - set(tokenizer.all_special_tokens))
    encoded = tokenizer(token, return_special_tokens_mask=True)
    ids, added = encoded["input_ids"], encoded["special_tokens_mask"]
    return ids[: added.index(0)], ids[len(ids) - added[::-1].index(0) :]
