"""Patients whose risk is planted, and a model that knows as much of it as it is told."""

import random

import numpy as np
import polars as pl
import torch

from attendb.models.attention.encoded import Encoded
from attendb.models.attention.model import AuditedModel

CODES = ["T", "A", "B", "C", "D", "E", "F"]
STUDY = """
[datasets.stays]
format = "visits"
path = "visits.csv"
codes = "verbatim"

[models.mine]
kind = "python"
dataset = "stays"

[audits.own]
model = "mine"
targets = ["T"]
top_k = 1
min_history = 2
faithfulness = 10
"""


def patients(count, seed=0):
    """The target T grows likelier after an A, and with the length of the history."""
    rows = []
    for number in range(count):
        draw, seen = random.Random(f"{seed} {number}"), []
        size, sex, site = draw.randint(1, 4), draw.choice("FM"), draw.choice(["north", "south"])
        for visit in range(draw.randint(3, 7)):
            codes = draw.sample(CODES[2:], size) + ["A"] * (draw.random() < 0.15)
            codes += ["T"] * (draw.random() < 0.012 * len(seen) + 0.35 * ("A" in seen))
            rows += [
                (f"p{number:04}", 15_000 + 90 * number % 9000 + 200 * visit, code, sex, site)
                for code in codes
            ]
            seen += codes
    return pl.DataFrame(rows, ["patient_id", "age_days", "code", "sex", "site"], orient="row")


class Planted(AuditedModel):
    """T's logit is `bias`, plus `per_code` for each code, plus `for_a` after an A. Every other logit is 0."""

    labels, n_layers, multi_label = CODES, 1, True

    def __init__(self, bias, per_code=0.0, for_a=0.0, seed=0):
        super().__init__()
        self.table = torch.nn.Parameter(torch.eye(len(CODES)))
        self.scores = torch.nn.Parameter(torch.randn(7, 7, generator=torch.Generator().manual_seed(seed)))
        self.weights = torch.nn.Parameter(torch.tensor([bias, per_code, for_a]))

    def encode(self, item):
        tokens = [code for visit in item.visits for code in visit]
        return Encoded(
            {"ids": np.array([CODES.index(code) for code in tokens])}, np.arange(len(tokens)), tokens
        )

    def forward(self, inputs, mask, probe):
        x = probe.embeddings(self.table[inputs["ids"]]) * mask[..., None]
        probe.softmax(0, (x @ self.scores @ x.mT).masked_fill(~mask[:, None], -torch.inf)[:, None])
        logit = self.weights[0] + self.weights[1] * x.sum((1, 2)) + self.weights[2] * x[..., 1].amax(1)
        return torch.nn.functional.pad(logit[:, None], (0, len(CODES) - 1))
