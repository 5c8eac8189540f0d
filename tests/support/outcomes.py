"""Synthetic patients whose outcome has planted drivers, and a small model of one's own."""

import numpy as np
import polars as pl
import torch
import transformers

from attendb.models.attention.encoded import NO_UNIT, Encoded
from attendb.models.attention.model import AuditedModel
from support.attention import sharpen
from support.classifiers import FAMILIES
from support.studies import write_study

DIAGNOSES = ["I50", "E11", "I10", "J44", "K21", "M54", "F32", "N18"]
DRUGS = ["heparin", "insulin", "aspirin", "statin"]
LEAK = "MEDICATION//rescue"
TOKENS = [*DIAGNOSES, *(f"MEDICATION//{drug}" for drug in DRUGS), "LAB//lactate", "LAB//sodium", LEAK]

DATA = """
[datasets.stays]
format = "visits"
path = "events.csv"
events = ["diagnoses", "drugs", "labs"]
groups = ["site"]

[outcomes.sepsis]
dataset = "stays"
path = "labels.csv"
"""


def planted_outcome(patients, seed=0):
    """Events, and one to three labels a patient with their true `risk`.

    I50 and a high last lactate raise it, and heparin lowers it. LEAK follows each true label by a minute.
    """
    rng, events, labels = np.random.default_rng(seed), [], []
    for number in range(patients):
        birth = np.datetime64("1940-01-01") + rng.integers(0, 20_000)
        person, time = (f"p{number}", str(birth), rng.choice(["F", "M"]), rng.choice(["north", "south"])), 0
        held = set()
        for _ in range(rng.integers(1, 4)):
            time += rng.integers(3, 300) * 1440
            at = (np.datetime64("2020-01-01T08:00") + time + np.arange(0, 300, 7)).astype(str)
            lactate = round(rng.lognormal(0.5, 0.5), 1)
            stay = [("diagnosis", code, None) for code in rng.choice(DIAGNOSES, 2, replace=False)]
            stay += [("drug", rng.choice(DRUGS), None), ("lab", "sodium", rng.integers(130, 150))]
            stay += [("lab", "lactate", lactate)]
            events += [(*person, moment, *event) for moment, event in zip(at, stay, strict=False)]
            held |= {code for _, code, _ in stay}
            risk = 1 / (
                1 + np.exp(2.2 - 1.8 * ("I50" in held) - 2 * (lactate > 2.5) + 1.3 * ("heparin" in held))
            )
            labels.append(
                (person[0], at[4], bool(rng.random() < risk), risk)
            )  # at the very time of the lactate
            if labels[-1][2]:
                events.append((*person, str(np.datetime64(at[4]) + 1), "drug", "rescue", None))
                break
    columns = dict.fromkeys(("patient_id", "birth_date", "sex", "site", "date", "kind", "code"), str)
    return (
        pl.DataFrame(events, columns | {"value": float}, orient="row"),
        pl.DataFrame(labels, ["patient_id", "prediction_time", "label", "risk"], orient="row"),
    )


def write_outcome_study(folder, toml="", patients=300):
    events, labels = planted_outcome(patients)
    return write_study(folder, DATA + toml, events_csv=events, labels_csv=labels)


def code_classifier(family, outputs):
    """A Hugging Face network that reads 12 tokens, and a tokenizer. `low` and `high` are bins of lactate."""
    names = ["[PAD]", "[CLS]", "[SEP]", "[UNK]", "[MASK]", "low", "high", *TOKENS]
    keys = {"vocab_size": len(names), "max_position_embeddings": 12, "num_labels": outputs, "pad_token_id": 0}
    keys |= {"bos_token_id": None, "eos_token_id": None}
    config = transformers.AutoConfig.for_model(family, **FAMILIES[family] | keys)
    torch.manual_seed(0)
    network = transformers.AutoModelForSequenceClassification.from_config(config, attn_implementation="eager")
    return sharpen(network, 0.15).eval(), transformers.BertTokenizer(
        vocab={x: n for n, x in enumerate(names)}
    )


class OneLayer(AuditedModel):
    """Its first label is the likelier the more I50 there is. It keeps the histories that it was given in `seen`."""

    n_layers = 1

    def __init__(self, labels=("risk",), multi_label=False):
        super().__init__()
        self.labels, self.multi_label, self.seen = labels, multi_label, []
        torch.manual_seed(0)
        self.table = torch.nn.Embedding(len(TOKENS) + 1, 8)
        self.project = torch.nn.Linear(8, 24)
        self.head = torch.nn.Linear(8, len(labels))

    def encode(self, history):
        self.seen.append(history)
        codes = [code for visit in history.visits for code in visit]
        ids = np.array([0, *(TOKENS.index(code) + 1 for code in codes)])
        return Encoded({"ids": ids}, np.array([NO_UNIT, *range(len(codes))]), codes)

    def forward(self, inputs, mask, probe):
        x = probe.embeddings(self.table(inputs["ids"]))
        query, key, value = self.project(x)[:, None].chunk(3, -1)
        scores = (query @ key.mT).masked_fill(~mask[:, None, None], -torch.inf)
        context = (probe.softmax(0, scores) @ value)[:, 0]
        logits = self.head((context * mask[..., None]).sum(1) / mask.sum(1, keepdim=True))
        first = torch.arange(len(self.labels)) == 0
        return logits + first * (2 * (inputs["ids"] == 1).any(1, keepdim=True) - 2)
