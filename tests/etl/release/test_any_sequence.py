"""Random sequences of what operators do. ATTENDB_SEQUENCES=20 runs more of them."""

import os
import random
from collections import Counter
from itertools import combinations

import polars as pl
import pytest

import attendb
from support.releases import RELEASE, files_holding, held_back, released
from support.studies import frame, imported_files, rows, run, write_study
from support.visit_study import assert_same

FLOOR, STEPS = 5, 22
CODES = list("ABCDEFGHIJKL")
MODEL = f"""
import numpy as np
import torch

from attendb.models.attention.encoded import Encoded
from attendb.models.attention.model import AuditedModel


class Tiny(AuditedModel):
    n_layers, multi_label, labels = 1, True, {[*CODES, "T"]}

    def __init__(self):
        super().__init__()
        self.table = torch.nn.Embedding.from_pretrained(torch.arange(13.0 * 13).reshape(13, 13).square().sin())

    def encode(self, history):
        codes = [code for visit in history.visits for code in visit]
        return Encoded({{"ids": np.array([self.labels.index(code) for code in codes])}}, np.arange(len(codes)), codes)

    def forward(self, inputs, mask, probe):
        x = probe.embeddings(self.table(inputs["ids"]))
        scores = (x @ x.mT / 9)[:, None].masked_fill(~mask[:, None, None], -torch.inf)
        return ((probe.softmax(0, scores)[:, 0] @ x) * mask[..., None]).sum(1)
"""
SECTIONS = {
    "dataset": '[datasets.{dataset}]\nformat = "visits"\npath = "visits.csv"\ncodes = "verbatim"\n',
    "model": '[models.{model}]\nkind = "python"\ndataset = "{dataset}"\nfunction = "tiny.py:Tiny"\n',
    "audit": '[audits.{audit}]\nmodel = "{model}"\ntargets = ["T"]\ntop_k = 10\nfaithfulness = 0\nuntrained = false\n',
    "twin": '[audits.{twin}]\nmodel = "{model}"\ntargets = ["T"]\ntop_k = 11\nfaithfulness = 0\nuntrained = false\n',
    "imported": '[audits.{imported}]\ntriplets = "triplets.csv"\ngradients = "gradients.csv"\n',
}
VIEWS = {
    "visits": "dataset", "model_scores": "model",
    **dict.fromkeys(["sequences", "attention_triplets", "token_gradients", "global_attention"], "audit"),
}  # fmt: skip


class Hospital:
    """The truth: people with histories of one code a visit, whatever ids and names the study gives them."""

    def __init__(self, folder, seed):
        self.folder, self.rng, self.draws = folder, random.Random(seed), iter(range(10**6))
        self.histories, self.ids, self.used_ids = {}, {}, set()
        self.names, self.dropped = {section: section for section in SECTIONS}, set()
        self.add(30)

    def some(self):
        return self.rng.choice([1, 1, 2, 3, 6, 9])

    def history(self):
        return tuple(self.rng.choices(CODES, k=self.rng.randint(4, 6)))

    def new_id(self):
        self.used_ids.add(name := f"id{self.rng.getrandbits(40):x}z")
        return name

    def add(self, count=None):
        for _ in range(count or self.some()):
            person = next(self.draws)
            self.histories[person], self.ids[person] = self.history(), self.new_id()

    def change(self):
        for person in self.rng.sample(sorted(self.histories), self.some()):
            self.histories[person] = self.history()

    def remove(self):
        for person in self.rng.sample(sorted(self.histories), min(self.some(), len(self.histories) - 15)):
            del self.histories[person], self.ids[person]

    def redraw(self):
        fresh = [self.new_id() for _ in self.ids] if self.rng.random() < 0.5 else list(self.ids.values())
        self.ids = dict(zip(self.ids, self.rng.sample(fresh, len(fresh)), strict=True))

    def rename(self):
        section = self.rng.choice(["dataset", *SECTIONS])
        self.names[section] = self.rng.choice([section, f"{section}_b", f"{section}_c"])

    def drop_or_restore(self):
        self.dropped ^= {self.rng.choice(["audit", "twin", "imported"])}

    def write(self, folder, more):
        toml = "".join(text for section, text in SECTIONS.items() if section not in self.dropped)
        visits = [
            (self.ids[person], 1000 + day, code)
            for person, history in self.histories.items()
            for day, code in enumerate([*history, "T"])
        ]
        sequences = [
            (self.ids[person], self.ids[person], history) for person, history in self.histories.items()
        ]
        files = imported_files(sequences, lambda a, b: ord(a) / 99 + ord(b) / 999, ord)
        visits = pl.DataFrame(visits, ["patient_id", "age_days", "code"], orient="row")
        return write_study(
            folder, toml.format(**self.names) + more, visits_csv=visits, tiny_py=MODEL, **files
        )

    def named(self):
        return [name for section, name in self.names.items() if section not in self.dropped]


def current(study, names):
    tables = {
        view: frame(study, f"FROM {view}").filter(pl.col(owner).is_in(names)) for view, owner in VIEWS.items()
    }
    return {
        view: table.sort(sorted(table.columns, key=lambda name, table=table: table[name].dtype.is_float()))
        for view, table in tables.items()
    }


def check_cells(study, audit, cohort):
    """Against the people's own histories, not the warehouse's counts."""
    edges = released(study, "global_attention").filter(audit=audit)
    assert len(edges)
    for _, source, target, weight, n_pathways in edges.rows():
        occurrences = [
            n for history in cohort.values() if (n := history.count(source) * history.count(target))
        ]
        assert FLOOR <= n_pathways == len(occurrences) // FLOOR * FLOOR
        assert (weight is None) == (2 * max(occurrences) >= sum(occurrences))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("ATTENDB_SEQUENCES", 1))))
def test_whatever_is_done_the_warehouse_is_right_and_nobody_can_be_singled_out(tmp_path, seed):
    hospital, disclosed, seen = Hospital(tmp_path / "study", seed), [], Counter()
    edits = [
        hospital.add,
        hospital.change,
        hospital.remove,
        hospital.redraw,
        hospital.rename,
        hospital.drop_or_restore,
    ]
    for step in range(STEPS):
        action = (
            "run"
            if step % 4 == 0 or step == STEPS - 1
            else hospital.rng.choice([*edits, *edits, "compact", "prune"])
        )
        study = hospital.write(hospital.folder, RELEASE)
        if callable(action):
            action()
        elif action != "run":
            attendb.compact(study, prune=action == "prune")
        else:
            run(study, accept_drop=True)
            fresh = hospital.write(tmp_path / f"fresh {step}", "")
            run(fresh)
            assert_same(current(study, hospital.named()), current(fresh, hospital.named()))
            people = {name: person for person, name in hospital.ids.items()}
            audits = {name for (name,) in rows(fresh, "SELECT audit FROM audits")}
            seen.update("held" if audit in held_back(study) else "shown" for audit in audits)
            for audit in audits - held_back(study).keys():
                correct = rows(fresh, f"SELECT pathway_id FROM sequences WHERE audit = '{audit}' AND correct")
                disclosed.append({people[name]: hospital.histories[people[name]] for (name,) in correct})
                check_cells(study, audit, disclosed[-1])

    for one, other in combinations(disclosed, 2):
        for differing in (one.keys() ^ other.keys(), {person for person, _ in one.items() ^ other.items()}):
            assert not 0 < len(differing) < FLOOR
    assert seen["held"] and seen["shown"]

    attendb.compact(study)
    with_ids = rows(study, "SELECT patient_id FROM patient_facts UNION SELECT pathway_id FROM sequence_facts")
    assert {name for (name,) in with_ids} == set(hospital.ids.values())
    assert rows(study, "FROM triplet_facts ANTI JOIN sequence_facts USING (sequence_key)") == []
    for name in sorted(hospital.used_ids - set(hospital.ids.values()))[:3]:
        assert files_holding(study.with_name("warehouse.duckdb.files"), name) == []
