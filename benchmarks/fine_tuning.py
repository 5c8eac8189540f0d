"""The rival of `few_labels`: the encoder that mi-RIM keeps frozen, fine-tuned whole under a linear tagger.

It has mi-RIM's tags and constrained decoding. Dev picks its learning rate, at the first seed, and its epoch.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModel, AutoTokenizer, get_linear_schedule_with_warmup

from attendb.models.mirim.config import MirimConfig, ModuleConfig
from attendb.models.mirim.document import Document, Span
from attendb.models.mirim.heads import Tagger
from attendb.models.mirim.scores import pooled, strict_counts
from attendb.models.quiet import quiet

BATCH = 16
CHECKS = 5
"""How often in a training dev is scored."""


class Fit(NamedTuple):
    rate: float
    dev_f1: float
    answers: list[list[Span]]


class FineTuned(nn.Module):
    def __init__(self, name: str, labels: Sequence[str], documents: Sequence[Document]) -> None:
        super().__init__()
        with quiet():
            self.tokenizer = AutoTokenizer.from_pretrained(name)
            self.encoder = AutoModel.from_pretrained(name, add_pooling_layer=False)
        # Pieces that no document has would get no gradient, so the optimiser is spared them.
        self.pieces = self._encoded(documents)["input_ids"].unique()
        rows = self.encoder.get_input_embeddings().weight[self.pieces].detach()
        self.encoder.set_input_embeddings(nn.Embedding.from_pretrained(rows, freeze=False))
        self.head = Tagger(MirimConfig("tagging", (ModuleConfig("word", "encoder"),), 1, crf=False), labels)
        self.output = nn.Sequential(nn.Dropout(0.1), nn.Linear(rows.shape[1], self.head.outputs))

    def _encoded(self, documents: Sequence[Document]):
        words = [list(document.tokens) for document in documents]
        return self.tokenizer(
            words, is_split_into_words=True, padding=True, pad_to_multiple_of=8, return_tensors="pt"
        )

    def forward(self, documents: Sequence[Document]) -> tuple[Tensor, Tensor]:
        """(B, T, tags) from the mean of each word's pieces, and (B, T) that is false on padding."""
        encoded = self._encoded(documents)
        ids = torch.searchsorted(self.pieces, encoded["input_ids"])
        states = self.encoder(ids, attention_mask=encoded["attention_mask"]).last_hidden_state
        owners = np.array([encoded.word_ids(row) for row in range(len(ids))], dtype=float)
        longest = max(len(document.tokens) for document in documents)
        owns = torch.from_numpy(owners[:, None] == np.arange(longest)[:, None]).float()
        return self.output(owns @ states / owns.sum(2, keepdim=True).clamp(min=1)), owns.any(2)

    @torch.no_grad()
    def answers(self, documents: Sequence[Document]) -> list[list[Span]]:
        self.eval()
        found = {}
        order = np.argsort([len(document.tokens) for document in documents])
        for indices in np.array_split(order, 1 + len(order) // BATCH):
            batch = [documents[index] for index in indices]
            found.update(zip(indices, self.head.decode(self(batch)[0], batch), strict=True))
        return [found[index] for index in range(len(documents))]


def _train(
    model: FineTuned, train: Sequence[Document], dev: Sequence[Document], rate: float, epochs: int, seed: int
) -> float:
    """Leave the model at its best check, and return that F1."""
    random, starts = np.random.default_rng(seed), range(0, len(train), BATCH)
    optimiser = torch.optim.AdamW(model.parameters(), rate, fused=True)
    schedule = get_linear_schedule_with_warmup(optimiser, epochs * len(starts) // 10, epochs * len(starts))
    best, kept = -1.0, {}
    for epoch in range(1, epochs + 1):
        model.train()
        order = np.argsort([len(document.tokens) * random.uniform(1, 1.2) for document in train])
        for start in random.permutation(starts):
            batch = [train[index] for index in order[start : start + BATCH]]
            scores, present = model(batch)
            targets = pad_sequence([model.head.target(document) for document in batch], batch_first=True)
            optimiser.zero_grad()
            model.head.loss(scores, targets, present).mean().backward()
            nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimiser.step()
            schedule.step()
        if epoch % max(epochs // CHECKS, 1) == 0:
            pairs = zip(model.answers(dev), dev, strict=True)
            f1 = pooled(strict_counts(set(spans), set(document.spans)) for spans, document in pairs)["f1"]
            if f1 >= best:
                best, kept = f1, {name: value.clone() for name, value in model.state_dict().items()}
    model.load_state_dict(kept)
    return best


def fine_tune(
    name: str, splits: Sequence[Sequence[Document]], rates: Sequence[float], epochs: int, seeds: Sequence[int]
) -> list[Fit]:
    """The answers on test of each seed. `splits` are train, dev and test."""
    train, dev, test = splits

    def fit(rate: float, seed: int) -> tuple[float, float, FineTuned]:
        torch.manual_seed(seed)
        model = FineTuned(name, Tagger.survey(train), [*train, *dev, *test])
        f1 = _train(model, train, dev, rate, epochs, seed)
        print(f"{len(train)} sentences, rate {rate}, seed {seed}: dev F1 {f1:.3f}", flush=True)
        return f1, rate, model

    first = max((fit(rate, seeds[0]) for rate in rates), key=lambda found: found[0])
    fits = [first, *(fit(first[1], seed) for seed in seeds[1:])]
    return [Fit(rate, f1, model.answers(test)) for f1, rate, model in fits]
