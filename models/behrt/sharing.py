"""While a compact BEHRT trains, alike things share weights: near ages, a lab's near bins, and related diagnoses.

A few thousand patients cannot teach each of them on its own. The checkpoint holds plain tables.
"""

import re
from collections.abc import Mapping, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils import parametrize

from attendb.models.behrt.network import COUNTS, Behrt
from attendb.models.behrt.reading import FIRST_AGE, WAITS, age_rows
from attendb.models.behrt.vocabulary import Vocabulary

ICD10 = re.compile(r"[A-Z]\d[\dA-Z](\.?[\dA-Z]{1,4})?")
KNOTS = 24

Row = Mapping[object, float]
"""The free vectors that a row of a table is made of, by any name, with their weights."""


class Mixture(nn.Module):
    """A table whose rows are weighted sums of free vectors. A row with larger weights learns faster."""

    def __init__(self, rows: Sequence[Row], spread: float) -> None:
        super().__init__()
        numbers: dict[object, int] = {}
        parts = [numbers.setdefault(name, len(numbers)) for row in rows for name in row]
        self.parts = nn.Buffer(torch.tensor(parts))
        self.weights = nn.Buffer(torch.tensor([float(weight) for row in rows for weight in row.values()]))
        self.starts = nn.Buffer(torch.tensor([0, *map(len, rows[:-1])]).cumsum(0))
        self.size, self.spread = len(numbers), spread

    def forward(self, free: Tensor) -> Tensor:
        return functional.embedding_bag(
            self.parts, free, self.starts, mode="sum", per_sample_weights=self.weights
        )

    def right_inverse(self, table: Tensor) -> Tensor:
        """Torch asks this for the free vectors to start from."""
        return self.spread * torch.randn(self.size, table.shape[1])


@torch.no_grad()
def share_weights(network: Behrt) -> None:
    """Also start the codes near zero and the layers strong, so that what is learned outweighs what was drawn."""
    for name, module in network.encoder.named_modules():
        if isinstance(module, nn.Linear) and not name.endswith(("query", "key")):
            module.weight.normal_(std=module.in_features**-0.5 * (3 if name.endswith("value") else 1))
    config, vocabulary, embeddings = network.config, network.vocabulary, network.embeddings
    related = _related(vocabulary)
    embeddings.segment_embeddings.weight.normal_(std=0.1)
    # Without a large part that all tokens have in common, LayerNorm would blow their small differences up.
    embeddings.segment_embeddings.weight += 0.5 * torch.randn(config.width)
    specials: list[Row] = [{(name,): 1.0} for name in vocabulary.specials]
    codes = [{name: 5 * weight for name, weight in row.items()} for row in [*specials, *related.values()]]
    # Ages change a patient faster in childhood, so they are compared by their square roots.
    ages = torch.linspace(0, config.max_age_years, age_rows(config) - FIRST_AGE).sqrt()
    mixtures: dict[nn.Module, Mixture] = {
        embeddings.word_embeddings: Mixture(codes, 0.01),
        embeddings.age_embeddings: Mixture([*specials[:FIRST_AGE], *_smooth(ages)], 0.02),
        embeddings.posi_embeddings: Mixture(_smooth(torch.arange(WAITS) / 3), 0.05),
        embeddings.count_embeddings: Mixture(_smooth(torch.arange(COUNTS) / 4), 0.05),
    }
    if not vocabulary.of_outcome:
        outputs = [{name: 0.3 * x for name, x in row.items()} | {code: 1} for code, row in related.items()]
        mixtures[network.classifier] = Mixture(outputs, 0.02)
    for module, mixture in mixtures.items():
        parametrize.register_parametrization(module, "weight", mixture, unsafe=True)


def _related(vocabulary: Vocabulary) -> dict[str, Row]:
    """An ICD-10 code shares with those that begin alike, and a lab's bin with its neighbours."""
    rows: dict[str, Row] = {code: {code: 1} for code in vocabulary.codes}
    for code in filter(ICD10.fullmatch, vocabulary.codes):
        rows[code] = {code: 1} | {(code[:end],): 1 for end in range(1, min(len(code), 4))}
    for levels in vocabulary.bins.levels(vocabulary.codes):
        places = torch.linspace(0, 4, len(levels))
        nearness = functional.normalize((-((places[:, None] - places) ** 2) / 2).exp())
        for token, weights in zip(levels, nearness.tolist(), strict=True):
            rows[token] = dict(zip(levels, weights, strict=True))
    return rows


def _smooth(places: Tensor) -> list[Row]:
    """Rows whose `places` are less than about 1 apart share most of their weights."""
    knots = torch.linspace(float(places[0]), float(places[-1]), KNOTS)
    return [dict(enumerate(row)) for row in (3 * (-((places[:, None] - knots) ** 2)).softmax(1)).tolist()]
