"""BEHRT (Li et al., 2020). Parameters are named as in deepmedicine/BEHRT, less its `bert.` prefix."""

from collections import OrderedDict
from collections.abc import Mapping

import torch
from torch import Tensor, nn

from attendb.models.attention.encoded import Encoded
from attendb.models.attention.model import AuditedModel
from attendb.models.attention.probe import Probe
from attendb.models.behrt.config import BehrtConfig
from attendb.models.behrt.layers import EPSILON, Layer
from attendb.models.behrt.reading import FIRST_AGE, WAITS, age_rows
from attendb.models.behrt.vocabulary import Vocabulary
from attendb.models.history import History

COUNTS = 12  # two rows for each doubling of a code's count
SPREAD = 0.02  # of the initial weights, as in BERT


class Embeddings(nn.Module):
    def __init__(self, config: BehrtConfig, n_tokens: int) -> None:
        super().__init__()
        self.word_embeddings = nn.Embedding(n_tokens, config.width)
        self.age_embeddings = nn.Embedding(age_rows(config), config.width)
        self.posi_embeddings = nn.Embedding(WAITS if config.compact else config.max_tokens, config.width)
        self.segment_embeddings = nn.Embedding(2, config.width)
        if config.compact:
            self.count_embeddings = nn.Embedding(COUNTS, config.width)
        self.LayerNorm, self.dropout = nn.LayerNorm(config.width, EPSILON), nn.Dropout(config.dropout)

    def forward(self, inputs: Mapping[str, Tensor], probe: Probe | None) -> Tensor:
        codes, visit = self.word_embeddings(inputs["code"]), inputs["visit"]
        codes = probe.embeddings(codes) if probe else codes
        context = self.age_embeddings(inputs["age"]) + self.posi_embeddings(visit)
        if "count" in inputs:
            counts = (2 * inputs["count"].log2()).clamp(0, COUNTS - 1).long()
            context = context + self.count_embeddings(counts)
        segment = self.segment_embeddings(inputs.get("superseded", visit % 2))
        hidden: Tensor = self.dropout(self.LayerNorm(codes + context + segment))
        return hidden


class Behrt(AuditedModel):
    """It is trained without a probe, which would cut the codes' embeddings off from the gradient."""

    multi_label = thread_safe = True

    def __init__(self, config: BehrtConfig, vocabulary: Vocabulary) -> None:
        super().__init__()
        self.config, self.vocabulary, width = config, vocabulary, config.width
        self.labels, self.n_layers = vocabulary.labels, config.layers
        self.bins, self.exclusive = vocabulary.bins, vocabulary.bins.levels(vocabulary.codes)
        self.embeddings = Embeddings(config, len(vocabulary))
        self.encoder = nn.ModuleDict({"layer": nn.ModuleList(Layer(config, n) for n in range(config.layers))})
        # The compact form does without BERT's tanh, which keeps the effects of codes from adding up.
        pooler = {} if config.compact else {"dense": nn.Linear(width, width), "tanh": nn.Tanh()}
        self.pooler, self.classifier = nn.Sequential(OrderedDict(pooler)), nn.Linear(width, len(self.labels))
        for module in self.modules():
            if isinstance(module, nn.Linear | nn.Embedding):
                nn.init.normal_(module.weight, std=SPREAD)
            if isinstance(module, nn.Linear):
                nn.init.zeros_(module.bias)
        # Near ages start out alike, which a small cohort could not teach: each column is a slow, random wave.
        ages = self.embeddings.age_embeddings.weight.data[FIRST_AGE:]
        angles = torch.linspace(0, 1, len(ages))[:, None] * 8 * torch.randn(width)
        ages.copy_(SPREAD * (angles + 2 * torch.pi * torch.rand(width)).sin())

    def encode(self, item: History) -> Encoded:
        return self.vocabulary.encode(item, self.config)

    def binned(self, history: History) -> History:
        return self.bins.binned(history)

    def hidden_states(
        self, inputs: Mapping[str, Tensor], mask: Tensor, probe: Probe | None = None, cls_only: bool = False
    ) -> Tensor:
        """[batch, position, width]. With `cls_only`, the last layer computes no other row."""
        hidden: Tensor = self.embeddings(inputs, probe)
        bias = torch.where(mask, 0.0, -torch.inf)[:, None, None, :]  # so that padding gets no weight
        for layer in self.encoder["layer"].children():
            hidden = layer(hidden, bias, probe, cls_only)
        return hidden

    def forward(self, inputs: Mapping[str, Tensor], mask: Tensor, probe: Probe | None = None) -> Tensor:
        logits: Tensor = self.classifier(self.pooler(self.hidden_states(inputs, mask, probe, True)[:, 0]))
        return logits

    def untrained(self) -> "Behrt":
        return Behrt(self.config, self.vocabulary).requires_grad_(False).eval()


def assemble(weights: Mapping[str, Tensor], config: BehrtConfig, vocabulary: Vocabulary) -> Behrt:
    with torch.random.fork_rng(devices=[]):  # loading a model must not move the caller's random numbers
        model = Behrt(config, vocabulary)
    model.load_state_dict(weights)
    return model.requires_grad_(False).eval()
