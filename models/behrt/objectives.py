"""BEHRT's training tasks: restore masked codes, then predict the next visit or an outcome."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional
from transformers.models.bert.modeling_bert import BertPredictionHeadTransform

from attendb.models.attention.batches import Batch, predict_logits
from attendb.models.behrt.config import BehrtConfig
from attendb.models.behrt.inference import Behrt
from attendb.models.behrt.network import BehrtNetwork
from attendb.models.behrt.scoring import CHUNK, multi_hot, score_behrt
from attendb.models.behrt.vocabulary import SPECIALS, Labelled, Vocabulary
from attendb.models.history import MIN_HISTORY, History

Counts = NDArray[np.int64]
Example = tuple[History, int]
"""A patient, and how many of their visits the model reads."""

POOL = 32  # batches that are sorted by length together: little padding, and still well shuffled


class Objective(nn.Module, ABC):
    name: str

    def __init__(self, network: BehrtNetwork, config: BehrtConfig, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.network, self.config, self.vocabulary = network, config, vocabulary

    @abstractmethod
    def draw(self, visits: Counts, rng: np.random.Generator) -> tuple[Counts, Counts]:
        """From each patient's number of visits, one epoch's examples: the patients, and how far to read."""

    @abstractmethod
    def forward(self, examples: Sequence[Example]) -> Tensor:
        """The loss of one batch."""

    def batches(
        self, histories: Sequence[History], patients: Counts, ends: Counts, rng: np.random.Generator
    ) -> Iterator[list[Example]]:
        """Only one pool's histories are in memory at a time."""
        size, order = self.config.batch_size, rng.permutation(len(patients))
        for start in range(0, len(order), POOL * size):
            pool = [(histories[int(patients[i])], int(ends[i])) for i in order[start : start + POOL * size]]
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

    def draw(self, visits: Counts, rng: np.random.Generator) -> tuple[Counts, Counts]:
        # A visit holds a code, so they have 3 codes too. An outcome may be asked about within a first visit.
        patients = np.flatnonzero(visits >= (1 if self.vocabulary.of_outcome else MIN_HISTORY))
        return patients, visits[patients]

    def forward(self, examples: Sequence[Example]) -> Tensor:
        batch = self.collate(examples)
        codes = batch.inputs["code"]
        draw = torch.rand(codes.shape, device=codes.device) / self.config.mask_rate
        chosen = (batch.units >= 0) & (draw < 1)
        # BERT's recipe: of the chosen codes, 80% are masked, 10% replaced and 10% left.
        noise = torch.randint_like(codes, len(self.vocabulary.specials), len(self.vocabulary))
        shown = torch.where(draw < 0.8, self.vocabulary.specials["MASK"], noise.where(draw < 0.9, codes))
        hidden = self.network.hidden_states(batch.inputs | {"code": shown.where(chosen, codes)}, batch.mask)
        table = self.network.embeddings.word_embeddings.weight
        logits = functional.linear(self.transform(hidden[chosen]), table, self.bias)
        return functional.cross_entropy(logits, codes[chosen], reduction="sum") / chosen.sum().clamp(min=1)


class FineTuning(Objective, ABC):
    name = "fine-tuning"
    metric: str

    @abstractmethod
    def score(self, model: Behrt, dev: Sequence[History]) -> float | None:
        """Its `metric`, of which the highest is best; None if `dev` has nothing to score."""


class NextVisit(FineTuning):
    metric = "aps"

    def score(self, model: Behrt, dev: Sequence[History]) -> float | None:
        return score_behrt(model, dev).get("aps")

    def draw(self, visits: Counts, rng: np.random.Generator) -> tuple[Counts, Counts]:
        patients = np.tile(np.flatnonzero(visits > MIN_HISTORY), self.config.visits_per_patient)
        # Short histories too: they show a code's effect with few others beside it, and the model is asked about them.
        return patients, rng.integers(1, visits[patients])

    def forward(self, examples: Sequence[Example]) -> Tensor:
        batch = self.collate(examples)
        logits = self.network(batch.inputs, batch.mask)
        ids = self.vocabulary.codes
        labels = [[ids[code] - len(SPECIALS) for code in history.visits[end]] for history, end in examples]
        truth = multi_hot(labels, logits.shape[1]).to(logits)
        return functional.binary_cross_entropy_with_logits(logits, truth, reduction="sum") / len(examples)


class Outcome(FineTuning):
    """Each history is `Labelled`, and is read whole."""

    metric = "log_likelihood"  # unlike AUROC, it asks for calibration too

    def score(self, model: Behrt, dev: Sequence[History]) -> float | None:
        chunks = (dev[start : start + CHUNK] for start in range(0, len(dev), CHUNK))
        logits = [predict_logits(model, [model.encode(history) for history in chunk]) for chunk in chunks]
        return -_log_loss(torch.cat(logits), dev).item() if logits else None

    def draw(self, visits: Counts, rng: np.random.Generator) -> tuple[Counts, Counts]:
        return np.arange(len(visits)), visits

    def forward(self, examples: Sequence[Example]) -> Tensor:
        batch = self.collate(examples)
        return _log_loss(self.network(batch.inputs, batch.mask), [history for history, _ in examples])


def _log_loss(logits: Tensor, histories: Sequence[History]) -> Tensor:
    truth = torch.tensor([isinstance(history, Labelled) and history.label for history in histories])
    return functional.binary_cross_entropy_with_logits(logits[:, 0], truth.to(logits))
