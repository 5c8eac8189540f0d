"""Synthetic patients with known directed links, and models that know them, rightly or with known flaws.

Every code comes more often with age and with a hidden frailty, which also brings more visits. So nearly all pairs
go together, and only the planted ones do once age and the length of the record are held fixed.
"""

from dataclasses import dataclass, field
from math import log
from unittest.mock import patch

import numpy as np
import polars as pl
import torch

from attendb.models.attention.encoded import NO_UNIT, Encoded
from attendb.models.attention.model import AuditedModel
from attendb.models.behrt.config import BehrtConfig
from attendb.models.behrt.network import Behrt
from attendb.models.behrt.vocabulary import Vocabulary
from attendb.models.bins import Bins, bin_token
from attendb.models.history import History
from support.studies import rows, run, write_study

STRENGTH = log(3)


@dataclass
class World:
    """`truth` and `belief` are [source, target]: what holding the source adds to the target's logit."""

    seed: int = 0
    n_codes: int = 60
    softmax: bool = False
    """Whether a visit is the next new code, or two, rather than any number of codes."""
    awkward: bool = False
    """Adds harmless codes that travel with causes, visits of very different sizes, a source that most patients have,
    and targets that only women get."""
    expected: dict = field(default_factory=dict)
    """The finding that the flawed model should get, for each pair that has one."""

    def __post_init__(self):
        rng, n = np.random.default_rng(self.seed), self.n_codes
        self.codes = [f"c{number:02}" for number in range(n)]
        self.base = rng.uniform(-3.9, -3.1, n)
        self.ageing = rng.uniform(0, 0.5, n)
        self.truth, self.belief = np.zeros((n, n)), np.zeros((n, n))
        self.companions = {n - 1: 1, n - 2: 2} if self.awkward else {}
        self.women_only = [3, 4] if self.awkward else []
        usable = n - len(self.companions)
        # Each code raises the next but one, which makes chains. All other pairs are drawn.
        chains = [(a, a + 2) for a in range(usable // 2)]
        others = [(a, b) for a in range(usable) for b in range(1, usable) if a < b and (a, b) not in chains]
        drawn = [others[i][:: rng.choice([1, -1])] for i in rng.permutation(len(others))]
        drawn = [pair for pair in drawn if pair[1] != 0]
        counts = {"learned": round(n * 5 / 6), "missed": n // 4, "reversed": n // 12, "unsupported": n // 4}
        findings = rng.permutation([finding for finding, count in counts.items() for _ in range(count)])
        for place, (pair, finding) in enumerate(zip([*chains, *drawn], findings, strict=False)):
            size = -STRENGTH if place >= len(chains) and rng.random() < 1 / 3 else STRENGTH
            self.truth[pair] = 0 if finding == "unsupported" else size
            self.belief[pair] = {"missed": 0, "reversed": -size}.get(finding, size)
            self.expected[self.codes[pair[0]], self.codes[pair[1]]] = str(finding)
        for companion, cause in self.companions.items():  # the flawed model credits the companion instead
            target = cause + 2
            self.belief[cause, target], self.belief[companion, target] = 0, STRENGTH
            self.truth[cause, target] = STRENGTH
            self.expected[self.codes[cause], self.codes[target]] = "missed"
            self.expected[self.codes[companion], self.codes[target]] = "unsupported"

    def links(self, sign=1):
        return [(self.codes[a], self.codes[b]) for a, b in np.argwhere(sign * self.truth > 0)]

    def visits(self, patients, seed=0):
        """patient_id, sex, age_days and code."""
        rng, n = np.random.default_rng([self.seed, seed]), self.n_codes
        frailty, female = rng.normal(0, 0.3, patients), rng.random(patients) < 0.5
        age = rng.integers(20 * 365, 80 * 365, patients)
        left = 3 + rng.poisson(7 * np.exp(frailty))
        held, rows = np.zeros((patients, n), bool), []
        while (left > 0).any():
            logits = (
                self.base + np.outer(age / 7305 - 2.5, self.ageing) + held @ self.truth + frailty[:, None]
            )
            logits[np.ix_(~female, self.women_only)] = -np.inf
            logits[:, list(self.companions)] -= 1.5
            if self.softmax:
                keys = np.where(held, -np.inf, logits) + rng.gumbel(size=held.shape)
                size = 1 + (rng.random(patients) < 0.2)
                new = (-keys).argsort(1).argsort(1) < size[:, None]
            else:
                logits += rng.choice([-1.2, 0, 1.2], (patients, 1)) * self.awkward
                new = rng.logistic(size=held.shape) < logits
            if self.awkward and not rows:
                new[:, 0] |= rng.random(patients) < 0.8
            for companion, cause in self.companions.items():
                new[:, companion] |= new[:, cause] & ~held[:, cause] & (rng.random(patients) < 0.6)
            new[left <= 0] = False
            patient, code = new.nonzero()
            rows.append(
                pl.DataFrame(
                    {"number": patient, "age_days": age[patient], "code": np.array(self.codes)[code]}
                )
            )
            held |= new
            age, left = age + rng.integers(30, 400, patients), left - 1
        table = pl.concat(rows).sort("number", "age_days", "code")
        sexes = np.where(female, "F", "M")[table["number"].to_numpy()]
        return table.select("age_days", "code", patient_id=pl.format(f"s{seed}p{{}}", "number"), sex=sexes)

    def model(self, kind):
        """`right`, `flawed` or `constant`."""
        weights = {"right": self.truth, "flawed": self.belief, "constant": 0 * self.truth}[kind]
        own = slice(self.n_codes - len(self.companions))  # nothing but its cause brings a companion
        return Linear(
            self.codes, weights[:, own], self.base[own], self.ageing[own], not self.softmax, self.codes[own]
        )


class Linear(AuditedModel):
    """A logit is a sum over the distinct codes of the history, and the age. It has no attention worth reading."""

    n_layers = 1

    def __init__(self, codes, weights, base, ageing=0.0, multi_label=True, labels=None):
        super().__init__()
        self.labels, self.multi_label = labels or codes, multi_label
        self.ids = {code: number for number, code in enumerate(codes, 1)}
        table = torch.tensor(np.vstack([base, weights]), dtype=torch.float32)
        self.table, self.ageing = torch.nn.Parameter(table), torch.nn.Parameter(torch.tensor(ageing).float())

    def encode(self, history):
        codes = sorted({code for visit in self.binned(history).visits for code in visit if code in self.ids})
        ids = np.array([0, *map(self.ids.get, codes)])
        age = np.full(len(ids), history.now or history.ages[-1] or 0, np.float32)
        return Encoded({"ids": ids, "age": age}, np.array([NO_UNIT, *range(len(codes))]), codes)

    def forward(self, inputs, mask, probe):
        rows = probe.embeddings(self.table[inputs["ids"]])
        if probe.watches(0):
            probe.softmax(
                0, torch.where(mask, 0.0, -torch.inf)[:, None, None].expand(-1, 1, mask.shape[1], -1)
            )
        return (rows * mask[..., None]).sum(1) + (inputs["age"][:, :1] / 7305 - 2.5) * self.ageing


def tally(expected, found):
    """For each finding: how many pairs should get it, how many do, and how many of those are right."""
    named = {pair: finding for pair, finding in found.items() if finding not in ("none", "unclear")}
    return {
        finding: np.array(
            [
                sum(x == finding for x in expected.values()),
                sum(x == finding for x in named.values()),
                sum(x == finding == expected.get(pair) for pair, x in named.items()),
            ]
        )
        for finding in ("learned", "missed", "reversed", "unsupported")
    }


class Stays:
    """Patients with one stay each, an outcome with known drivers, and ten label rows that all say the same."""

    BINS = Bins(
        {f"LAB//l{n}": [0.2, 0.4, 0.6, 0.8] for n in range(3)},
        {f"LAB//l{n}": [bin_token(f"LAB//l{n}", number) for number in range(1, 6)] for n in range(3)},
    )

    LEVELS = tuple(BINS.tokens.values())

    def __init__(self, seed=0):
        rng, self.seed = np.random.default_rng(seed), seed
        self.diagnoses = [f"c{number:02}" for number in range(24)]
        self.codes = [*self.diagnoses, *(token for tokens in self.LEVELS for token in tokens)]
        # A lab's ends differ from its middle, which takes their place.
        drivers = [
            *rng.permutation(self.diagnoses)[:8],
            *(x for tokens in self.LEVELS[:2] for x in tokens[::4]),
        ]
        findings = rng.permutation(["learned"] * 6 + ["missed"] * 2 + ["reversed"] * 2 + ["unsupported"] * 2)
        self.truth, self.belief, self.expected = np.zeros(len(self.codes)), np.zeros(len(self.codes)), {}
        for place, (code, finding) in enumerate(zip(drivers, findings, strict=True)):
            size = STRENGTH * (-1) ** place
            self.truth[self.codes.index(code)] = 0 if finding == "unsupported" else size
            self.belief[self.codes.index(code)] = {"missed": 0, "reversed": -size}.get(finding, size)
            self.expected[str(code), "event"] = str(finding)

    def tables(self, patients):
        """Events and labels."""
        rng, n = np.random.default_rng([self.seed, 1]), len(self.diagnoses)
        age, frailty = rng.integers(20 * 365, 80 * 365, patients), rng.normal(0, 0.3, patients)
        held = rng.logistic(size=(patients, n)) < (frailty + (age / 7305 - 2.5) / 3 - 1.5)[:, None]
        values = rng.random((patients, 3))
        bins = np.eye(5)[(5 * values).astype(int)].reshape(patients, -1)
        label = (
            rng.logistic(size=patients)
            < np.hstack([held, bins]) @ self.truth + (age / 7305 - 2.5) / 2 + frailty - 1
        )
        ids, (patient, code) = np.array([f"p{number}" for number in range(patients)]), held.nonzero()
        parts = [
            {
                "patient_id": ids[patient],
                "age_days": age[patient],
                "kind": "diagnosis",
                "code": np.array(self.diagnoses)[code],
            }
        ]
        parts += [
            {"patient_id": ids, "age_days": age, "kind": "lab", "code": f"l{n}", "value": values[:, n]}
            for n in range(3)
        ]
        labels = [
            pl.DataFrame({"patient_id": ids, "age_days": age + day, "label": label}) for day in range(1, 11)
        ]
        return pl.concat(map(pl.DataFrame, parts), how="diagonal"), pl.concat(labels)

    def model(self, kind):
        weights = {"right": self.truth, "flawed": self.belief, "constant": 0 * self.truth}[kind]
        model = Linear(self.codes, weights[:, None], [-1.0], 0.5, labels=["event"])
        model.binned, model.exclusive = self.BINS.binned, self.LEVELS
        return model


def run_unscored(study, **options):
    """For tests of an effect graph to which the model's own scores and baselines are beside the point."""
    with patch("attendb.etl.kinds.python.predict_and_score", lambda unit, task, model, *_: model):
        return run(study, **options)


def findings_in(world, folder, patients, models, sampled=()):
    """{model: {pair: finding}} from a run of the real pipeline. The `sampled` ones are asked about 200 patients."""
    toml = '[datasets.stays]\nformat = "visits"\npath = "visits.parquet"\ncodes = "verbatim"\n'
    if isinstance(world, Stays):
        files = dict(zip(["visits_parquet", "labels_parquet"], world.tables(patients), strict=True))
        toml += (
            'events = ["diagnoses", "labs"]\n[outcomes.event]\ndataset = "stays"\npath = "labels.parquet"\n'
        )
    else:
        files = {"visits_parquet": world.visits(patients)}
    for name in models:
        toml += f'[models.{name}]\nkind = "python"\ndataset = "stays"\n' + 'outcome = "event"\n' * isinstance(
            world, Stays
        )
        toml += f'[effects.{name}]\nmodel = "{name}"\n' + "sample = 200\n" * (name in sampled)
    run_unscored(study := write_study(folder, toml, **files), objects=models)
    found = rows(study, "SELECT analysis, source, target, finding FROM links")
    return {name: {(a, b): finding for own, a, b, finding in found if own == name} for name in models}


def untrained_behrt(world):
    torch.manual_seed(world.seed)
    config, vocabulary = BehrtConfig(), Vocabulary.of([History([world.codes], [None])])
    return Behrt(config, vocabulary).requires_grad_(False).eval()
