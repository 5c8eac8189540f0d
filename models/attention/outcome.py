"""A model of an outcome, in the one form that analyses know."""

from collections.abc import Mapping
from typing import Any

from torch import Tensor

from attendb.errors import InputError
from attendb.models.attention.encoded import Encoded
from attendb.models.attention.model import AuditedModel
from attendb.models.attention.probe import Probe
from attendb.models.history import History


class OutcomeModel(AuditedModel):
    """Its one logit is the log-odds of the `output` of `inner`, whether that has sigmoids or a softmax."""

    multi_label = True

    def __init__(self, inner: AuditedModel, name: str, output: int) -> None:
        super().__init__()
        self.inner, self.labels, self.output = inner, [name], output
        self.n_layers, self.causal, self.exclusive = inner.n_layers, inner.causal, inner.exclusive
        self.ignores_padding, self.thread_safe = inner.ignores_padding, inner.thread_safe

    def encode(self, item: Any) -> Encoded:
        return self.inner.encode(item)

    def binned(self, history: History) -> History:
        return self.inner.binned(history)

    def forward(self, inputs: Mapping[str, Tensor], mask: Tensor, probe: Probe) -> Tensor:
        logits: Tensor = self.inner(inputs, mask, probe).float()
        logits, count = logits[:, None] if logits.ndim == 1 else logits, len(self.inner.labels)
        if logits.shape[1:] != (count,):
            raise InputError(
                f"{type(self.inner).__name__} gave logits of shape {tuple(logits.shape)} for {count} labels; "
                "return one logit per sequence and label"
            )
        own = logits[:, [self.output]]
        if self.inner.multi_label or count == 1:
            return own
        return own - logits[:, [x for x in range(count) if x != self.output]].logsumexp(1, keepdim=True)

    def untrained(self) -> "OutcomeModel":
        return OutcomeModel(self.inner.untrained(), self.labels[0], self.output)
