"""BEHRT's training tasks: restore masked codes, and predict the next visit or an outcome."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from attendb.models.attention.batches import Batch
from attendb.models.behrt.examples import Epoch, Example
from attendb.models.behrt.layers import EPSILON
from attendb.models.behrt.network import Behrt
from attendb.models.behrt.scoring import multi_hot, ranking_metrics

PRIOR = 0.3
"""How far a calibration's slope and level are expected to be off. It keeps a small dev split from moving them far."""


class MaskedCodes(nn.Module):
    """Called on a batch of examples it gives their mean loss, as `Prediction` does."""

    name = "pre-training"

    def __init__(self, network: Behrt) -> None:
        super().__init__()
        self.network, width = network, network.config.width
        self.transform = nn.Sequential(nn.Linear(width, width), nn.GELU(), nn.LayerNorm(width, EPSILON))
        self.bias = nn.Parameter(torch.zeros(len(network.vocabulary)))

    def forward(self, examples: Sequence[Example]) -> Tensor:
        network, batch = self.network, _collated(self.network, examples)
        codes, specials = batch.inputs["code"], network.vocabulary.specials
        draw = torch.rand(codes.shape, device=codes.device) / network.config.mask_rate
        chosen = (batch.units >= 0) & (draw < 1)
        # BERT's recipe: of the chosen codes, 80% are masked, 10% replaced and 10% left.
        noise = torch.randint_like(codes, len(specials), len(network.vocabulary))
        shown = torch.where(draw < 0.8, specials["MASK"], noise.where(draw < 0.9, codes))
        hidden = network.hidden_states(batch.inputs | {"code": shown.where(chosen, codes)}, batch.mask)
        table = network.embeddings.word_embeddings.weight
        logits = functional.linear(self.transform(hidden[chosen]), table, self.bias)
        return functional.cross_entropy(logits, codes[chosen], reduction="sum") / chosen.sum().clamp(min=1)


class Prediction(nn.Module):
    name = "fine-tuning"

    def __init__(self, network: Behrt) -> None:
        super().__init__()
        self.network, self.columns = network, {label: column for column, label in enumerate(network.labels)}

    def forward(self, examples: Sequence[Example]) -> Tensor:
        return _log_loss(*self._answers(examples)) / len(examples)

    def scores(self, dev: Epoch) -> dict[str, float]:
        """The likelihood chooses the epoch: unlike a ranking, it asks for calibration too."""
        loss, precisions = 0.0, []
        for logits, truth in self._answers_to(dev):
            loss += _log_loss(logits, truth).item()
            mixed = truth.any(1) & ~truth.all(1)
            precisions += ranking_metrics(logits[mixed].cpu(), truth[mixed].bool().cpu())[:, 0].tolist()
        scores = {"dev_log_likelihood": -loss / dev.size} if dev.size else {}
        return scores | ({"dev_aps": float(np.mean(precisions))} if precisions else {})

    def calibrate(self, dev: Epoch) -> None:
        """At its best epoch a network is as a rule too sure. So fit a line to the logits, and fold it into the head."""
        logits, truth = map(torch.cat, zip(*self._answers_to(dev), strict=True))
        centre, change = logits.mean(), logits.new_zeros(2, requires_grad=True)
        optimizer = torch.optim.LBFGS([change], line_search_fn="strong_wolfe")

        def loss() -> Tensor:
            optimizer.zero_grad()
            value = _log_loss(logits + change[0] * (logits - centre) + change[1], truth)
            value = value + (change / PRIOR).square().sum() / 2
            value.backward()
            return value

        optimizer.step(loss)
        head, (slope, shift) = self.network.classifier, change.detach()
        head.weight.data *= 1 + slope
        head.bias.data += slope * (head.bias.data - centre) + shift

    def _answers(self, examples: Sequence[Example]) -> tuple[Tensor, Tensor]:
        """The logits and the truth, each [example, label]."""
        batch = _collated(self.network, examples)
        logits = self.network(batch.inputs, batch.mask)
        true = [[self.columns[x] for x in example.targets if x in self.columns] for example in examples]
        return logits, multi_hot(true, len(self.columns)).to(logits)

    @torch.no_grad()
    def _answers_to(self, epoch: Epoch) -> Iterator[tuple[Tensor, Tensor]]:
        """Batch by batch, and always on the same draw."""
        yield from map(self._answers, epoch.batches(256, np.random.default_rng(0)))


def _collated(network: Behrt, examples: Sequence[Example]) -> Batch:
    return Batch.of([network.vocabulary.number(example.reading) for example in examples], network.device)


def _log_loss(logits: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, truth, reduction="sum")
