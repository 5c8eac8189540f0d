"""BEHRT's two training tasks: restore masked codes, then predict the next visit."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.models.bert.modeling_bert import BertPredictionHeadTransform

from attendb.models.attention.batches import Batch
from attendb.models.behrt.config import BehrtConfig
from attendb.models.behrt.history import MIN_HISTORY, History
from attendb.models.behrt.network import BehrtNetwork
from attendb.models.behrt.scoring import multi_hot
from attendb.models.behrt.vocabulary import SPECIALS, Vocabulary

Example = tuple[History, int]
"""A patient, and how many of their visits the model reads."""

POOL = 32  # batches that are sorted by length together: little padding, and still well shuffled


class Objective(nn.Module, ABC):
    name: str

    def __init__(self, network: BehrtNetwork, config: BehrtConfig, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.network, self.config, self.vocabulary = network, config, vocabulary

    @abstractmethod
    def examples(self, histories: Sequence[History], rng: np.random.Generator) -> list[Example]:
        """One epoch's examples; always equally many."""

    @abstractmethod
    def forward(self, examples: Sequence[Example]) -> Tensor:
        """The loss of one batch."""

    def batches(self, examples: Sequence[Example], rng: np.random.Generator) -> Iterator[list[Example]]:
        size, order = self.config.batch_size, rng.permutation(len(examples))
        for start in range(0, len(order), POOL * size):
            pool = [examples[index] for index in order[start : start + POOL * size]]
            pool.sort(key=lambda example: example[1] + sum(map(len, example[0].visits[: example[1]])))
            for first in rng.permutation(range(0, len(pool), size)):
                yield pool[first : first + size]

    def collate(self, examples: Sequence[Example]) -> Batch:
        encoded = [self.vocabulary.encode(history.before(end), self.config) for history, end in examples]
        return Batch.of(encoded, self.network.classifier.weight.device)


class MaskedCodes(Objective):
    name = "pre-training"

    def __init__(self, network: BehrtNetwork, config: BehrtConfig, vocabulary: Vocabulary) -> None:
        super().__init__(network, config, vocabulary)
        self.transform = BertPredictionHeadTransform(network.bert_config)
        self.bias = nn.Parameter(torch.zeros(len(vocabulary)))

    def examples(self, histories: Sequence[History], rng: np.random.Generator) -> list[Example]:
        return [
            (history, len(history.visits))
            for history in histories
            if min(len(history.visits), sum(map(len, history.visits))) >= MIN_HISTORY
        ]

    def forward(self, examples: Sequence[Example]) -> Tensor:
        batch = self.collate(examples)
        codes = batch.inputs["code"]
        draw = torch.rand(codes.shape, device=codes.device) / self.config.mask_rate
        chosen = (batch.units >= 0) & (draw < 1)
        # BERT's recipe: of the chosen codes, 80% are masked, 10% replaced and 10% left.
        noise = torch.randint_like(codes, len(SPECIALS), len(self.vocabulary))
        shown = torch.where(draw < 0.8, self.vocabulary.specials["MASK"], noise.where(draw < 0.9, codes))
        hidden = self.network.hidden_states(batch.inputs | {"code": shown.where(chosen, codes)}, batch.mask)
        table = self.network.embeddings.word_embeddings.weight
        logits = functional.linear(self.transform(hidden[chosen]), table, self.bias)
        return functional.cross_entropy(logits, codes[chosen], reduction="sum") / chosen.sum().clamp(min=1)


class NextVisit(Objective):
    name = "fine-tuning"

    def examples(self, histories: Sequence[History], rng: np.random.Generator) -> list[Example]:
        usable = [history for history in histories if len(history.visits) > MIN_HISTORY]
        usable *= self.config.visits_per_patient
        ends = rng.integers(MIN_HISTORY, [len(history.visits) for history in usable])
        return list(zip(usable, ends.tolist(), strict=True))

    def forward(self, examples: Sequence[Example]) -> Tensor:
        batch = self.collate(examples)
        logits = self.network(batch.inputs, batch.mask)
        ids = self.vocabulary.codes
        labels = [[ids[code] - len(SPECIALS) for code in history.visits[end]] for history, end in examples]
        truth = multi_hot(labels, logits.shape[1]).to(logits)
        return functional.binary_cross_entropy_with_logits(logits, truth, reduction="sum") / len(examples)
