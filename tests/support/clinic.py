"""A study in which every answer is planted, under the names that the cookbook uses."""

import math
import random

import numpy as np
import polars as pl
import torch

from attendb.models.attention.encoded import Encoded
from attendb.models.attention.model import AuditedModel

RISK = {"E66": 6.0, "Z71": 0.25, "N18": 4.0}
"""How many times the odds of I10 are, in truth, after each code. Only women get E66."""
BELIEF = {"E66": 6.0, "Z71": 0.25, "J45": 3.0}
GROUPS = [["E11", "E78", "E66", "Z71"], ["J45", "J30", "J18"], ["M54", "M25", "M79"], ["F32", "F41"], ["N18"]]
"""The first layer attends within each group, and from F32 to M54. The second attends from E11 to N18."""
CODES = [*(code for group in GROUPS for code in group), "I10"]
FAVOURED = {(a, b) for group in GROUPS for a in group for b in group if a != b} | {("F32", "M54")}
OVERLOOKED = ("J18", "N18")
EXPERT = sorted({(a, b) for a, b in FAVOURED - {("F32", "M54")} if a < b} | {OVERLOOKED})

STUDY = """
[datasets.stays]
format = "visits"
path = "visits.csv"

[models.mine]
kind = "python"
dataset = "stays"

[effects.links]
model = "mine"
split = "all"
targets = ["I10", "E78"]

[audits.hypertension]
model = "mine"
split = "all"
targets = ["I10"]
select = "all"
top_k = 1
min_history = 2
layer = 0
lenses = ["layers"]
faithfulness = 0
resamples = 20
experts = { synthetic_a = "doctor.csv" }

[audits.other]
model = "mine"
split = "all"
targets = ["I10"]
select = "all"
top_k = 1
min_history = 2
layer = 1
sample = 100
faithfulness = 0

[comparisons.use_cases]
audits = ["hypertension", "other"]

[datasets.notes]
format = "text"
path = "notes.csv"

[models.drugs]
kind = "mirim"
dataset = "notes"
k = 2
width = 8
epochs = 6
learning_rate = 0.03
modules.drug = { kind = "gazetteer", path = "drugs.txt" }
modules.tea = { kind = "gazetteer", path = "tea.txt" }

[ablations.drugs]
model = "drugs"

[release]
formats = ["duckdb"]
"""


def patients(numbers):
    rows = []
    for number in numbers:
        draw, seen = random.Random(number), set()
        sex = "FM"[number % 2]
        for visit in range(draw.randint(3, 6)):
            odds = 0.06 * math.prod(times for code, times in RISK.items() if code in seen)
            codes = draw.sample([code for code in CODES[:-1] if code != "E66" or sex == "F"], 2)
            codes += ["I10"] * (visit > 0 and draw.random() < odds / (1 + odds))
            rows += [(f"p{number:04}", 18_000 + 200 * visit, code, sex) for code in codes]
            seen.update(codes)
    return pl.DataFrame(rows, ["patient_id", "age_days", "code", "sex"], orient="row")


def notes(count=200):
    """A note is adverse just if it names the drug."""
    draw = random.Random(0)
    texts = [draw.sample(["i", "took", "tea", "today", "paxil", "some"], 3) for _ in range(count)]
    rows = [
        (f"d{n}", f"p{n}", " ".join(words), "adverse" if "paxil" in words else "none")
        for n, words in enumerate(texts)
    ]
    return pl.DataFrame(rows, ["document_id", "patient_id", "text", "label"], orient="row")


class Believer(AuditedModel):
    """It multiplies the odds of I10 by BELIEF, and ranks I10 first from four times its usual odds.

    It also believes that E11 lowers the odds of E78.
    """

    labels, n_layers, multi_label = CODES, 2, True

    def __init__(self):
        super().__init__()
        self.table = torch.nn.Parameter(torch.eye(len(CODES)))
        layers = [[[(a, b) in pairs for b in CODES] for a in CODES] for pairs in (FAVOURED, {("E11", "N18")})]
        self.scores = torch.tensor(layers) * torch.tensor([1.5, 4.0])[:, None, None]
        self.beliefs = torch.tensor([BELIEF.get(code, 1.0) for code in CODES]).log()

    def encode(self, item):
        tokens = [code for visit in item.visits for code in visit]
        return Encoded(
            {"ids": np.array([CODES.index(code) for code in tokens])}, np.arange(len(tokens)), tokens
        )

    def forward(self, inputs, mask, probe):
        x = probe.embeddings(self.table[inputs["ids"]]) * mask[..., None]
        for layer, scores in enumerate(self.scores):
            probe.softmax(layer, (x @ scores @ x.mT).masked_fill(~mask[:, None], -torch.inf)[:, None])
        logit = math.log(0.06) + x.amax(1) @ self.beliefs
        logits = torch.nn.functional.pad(logit[:, None], (len(CODES) - 1, 0), value=math.log(0.24))
        return (
            logits
            + math.log(0.4)
            * x[..., CODES.index("E11")].amax(1, keepdim=True)
            * self.table[CODES.index("E78")]
        )
