"""Can a reader of releases tell one patient's outcome?

Each world is a real run of one study, which differs from the others in that patient. Its releases are then drawn many
times, each as if under another ledger's key. The reader is trained on the very cohort, and so in effect knows every
other patient, and this one's codes too. That is far more than a score and groups.

ATTENDB_READER=all tries every way with each of the three patients.
"""

import os
import shutil
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from functools import cache

import numpy as np
import polars as pl
import pytest

from attendb.analytics.conclusions.conclude import conclude
from attendb.analytics.conclusions.tables import Tables
from attendb.analytics.disclosure import noise
from attendb.analytics.disclosure.figures import exact_rows, placed
from attendb.analytics.disclosure.policy import ALLOWED
from attendb.analytics.disclosure.rules import Noisy
from attendb.etl.pipeline.project import Project
from attendb.etl.release.disclosed import disclosed
from attendb.schema.catalog import views
from support.studies import run
from support.visit_study import copy_study
from support.ward import ANALYSES, BIAS, DATA, WEIGHTS, ward, write_ward

pytestmark = pytest.mark.slow

DRAWS, MOST_RIGHT = 1200, 0.75
CODES = ["I50", "E11", "M54"]
RISKS = {"lowest": 0.02, "ordinary": 0.15, "highest": 0.8}
"""Of the patient. Only theirs lies between the two thresholds."""
WAYS = {
    # The releases that the reader sees, given the outcome: (label, site, whether flagged), or None without the patient.
    "one is flagged": lambda y: [(y, "north", True)],
    "a group of one": lambda y: [(y, "prison", True)],
    "a change of site": lambda y: [(y, "north", True), (y, "south", True)],
    "two thresholds": lambda y: [(y, "north", True), (y, "north", False)],
    "a patient is added": lambda y: [None, (y, "north", True)],
    "a label is flipped": lambda y: [(not y, "north", True), (y, "north", True)],
}
CASES = [
    (risk, way)
    for way in WAYS
    for risk in (
        ["highest"] if way == "one is flagged" else RISKS if os.getenv("ATTENDB_READER") else ["ordinary"]
    )
]


@dataclass(frozen=True)
class PairedDraws(noise.Draws):
    """The reader's own simulator. With the same noise in every world, it shows just what the outcome changes."""

    rng: np.random.Generator = field(default_factory=lambda: np.random.default_rng(0))

    def normal(self, *_):
        return self.rng.normal(size=len(self.exact))


class Worlds:
    def __init__(self, folders, risk):
        self.folders, self.risk, self.others = folders, risk, ward(1300, train=0.23)
        self.weights = WEIGHTS | {
            "OWN": float(np.log(risk / (1 - risk)) - BIAS - sum(map(WEIGHTS.get, CODES)))
        }
        self.study, self.placed, self.cells = cache(self._study), cache(self._placed), cache(self._cells)

    def write(self, folder, world):
        label, site, flagged = world or (None, None, True)
        own = self.others.head(0 if world is None else 1).with_columns(
            patient_id=pl.lit("own"),
            birth_date=date(1955, 5, 5),
            code=[*CODES, "OWN"],
            probability=self.risk,
            label=label,
            split=pl.lit("test"),
            site=pl.lit(site),
        )
        toml = DATA + ANALYSES.format(threshold=self.risk + (-0.0005 if flagged else 0.0005))
        return write_ward(
            folder, pl.concat([self.others, own], how="vertical_relaxed"), toml, self.weights, ""
        )

    def _study(self, world):
        """Each is the next night of the first world."""
        folder, first = self.folders.mktemp("world") / "study", (False, "north", True)
        if world != first:
            copy_study(self.study(first), folder)
        run(study := self.write(folder, world))
        return study

    def studies(self, worlds):
        return [self.study(world) for world in worlds]

    def nights(self, worlds):
        """The tables that one ledger discloses of each in turn."""
        ledger = self.folders.mktemp("ledger") / "ledger.sqlite"
        for study in self.studies(worlds):
            own = copy_study(study, self.folders.mktemp("night") / "study").with_name(
                "warehouse.duckdb.files"
            )
            if ledger.exists():
                shutil.copy(ledger, own)
            yield disclosed(Project.open(own.with_name("study.toml")).outline).tables
            shutil.copy(own / ledger.name, ledger)

    def _placed(self, study):
        outline = Project.open(study).outline
        with outline.workspace.warehouse.read() as con:
            tables = {unit: exact_rows(con, unit) for unit in outline.units}
            return [
                (unit[1], view, rows, rule.shape(exact[view]))
                for unit, exact in tables.items()
                for view, rule, rows in placed(con, unit, exact, outline.units)
            ]

    def _cells(self, study, kind, count):
        """Each figure and word of every table with noise, by draw. The report's figures are these."""
        found = {}
        for name, view, rows, shape in self.placed(study):
            unit = views()[view].key[0]
            many = rows.sort(column for column in views()[view].key if column in rows)
            many = many.join(
                pl.select(draw=pl.int_range(count).cast(str)), how="cross", maintain_order="left"
            )
            many = many.with_columns(pl.col("draw").alias(unit), key=pl.col("key") + " " + pl.col("draw"))
            table, _ = ALLOWED[view].released(kind(many, b"secret", 5), shape)
            keys = [column for column in views()[view].key if column not in (unit, "k")]
            row = table.select(pl.concat_str(pl.lit(""), *keys, separator="/")).to_series()
            labels, cells = row.unique().sort(), table.drop(unit, *keys).to_dummies(pl.selectors.string())
            values = np.full((len(labels), count, cells.width), np.nan)
            values[row.rank("dense") - 1, table[unit].cast(int)] = cells.cast(float).to_numpy()
            for label, own in zip(labels, values, strict=True):
                part = label.rpartition("/")[0] if "metric" in keys else label
                found |= {(name, view, part, label, x): own[:, n] for n, x in enumerate(cells.columns)}
        return found


def features(releases, names, count):
    """[draw, feature]: each cell of each release, whether it is there, and whether it stayed the same."""
    cells = [np.array([own.get(name, np.full(count, np.nan)) for name in names]).T for own in releases]
    return np.hstack([*cells, *map(np.isnan, cells), *(cells[0] == other for other in cells[1:])])


def discriminant(real, paired):
    """Both are [outcome, draw, feature]. Fisher's, fitted on the first half of the draws, and applied to them all."""
    middle = np.nansum(real, (0, 1)) / np.isfinite(real).sum((0, 1)).clip(1)
    real, paired = (np.nan_to_num(x - middle) for x in (real, paired))
    train, count = real[:, : real.shape[1] // 2], real.shape[1]
    varies, spread = train.std((0, 1)) > 1e-9, train.std(1).mean(0) + 1e-6
    real, paired, train = (x[:, :, varies] / spread[varies] for x in (real, paired, train))
    seen, simulated = ((x[1] - x[0]).mean(0) for x in (train, paired))
    # What the simulator lacks, such as a draw that stays the same only for a control, shows in the real releases.
    shift = np.where(abs(seen - simulated) > 5 * (4 / count) ** 0.5, seen, simulated)
    within = np.vstack(train - train.mean(1, keepdims=True))
    weights = np.linalg.solve(within.T @ within / len(within) + 0.1 * np.eye(len(shift)), shift)
    return real @ weights, paired @ weights


def accuracy(worlds, way, count=DRAWS):
    """The reader sums up each group, threshold or link by itself, and then weighs those sums."""
    studies = [worlds.studies(WAYS[way](outcome)) for outcome in (False, True)]
    cells = [
        [[worlds.cells(x, kind, count) for x in own] for own in studies]
        for kind in (noise.Draws, PairedDraws)
    ]
    parts = defaultdict(list)
    for name in sorted({name for own in cells[0] for release in own for name in release}):
        parts[name[:3]].append(name)
    sums = [
        discriminant(*(np.array([features(own, names, count) for own in both]) for both in cells))
        for names in parts.values()
    ]
    said = discriminant(*np.moveaxis(sums, 0, -1))[0][:, count // 2 :] > 0
    return (said[1].mean() + 1 - said[0].mean()) / 2


@pytest.fixture(scope="module")
def worlds(tmp_path_factory):
    return {name: Worlds(tmp_path_factory, risk) for name, risk in RISKS.items()}


@pytest.mark.parametrize(("risk", "way"), CASES)
def test_the_reader_is_right_at_most_three_times_in_four_and_always_without_noise(
    worlds, risk, way, monkeypatch
):
    right = accuracy(worlds[risk], way)
    monkeypatch.setattr(noise, "SD", 0.0)
    without_noise = accuracy(worlds[risk], way, count=40)
    print(f"{risk} risk, {way}: {right:.0%}, and without noise {without_noise:.0%}")
    assert right <= MOST_RIGHT < 0.95 < without_noise


def test_every_view_of_an_outcome_with_noise_is_read(worlds):
    own = worlds["ordinary"]
    read = {view for _, view, rows, _ in own.placed(own.study(None)) if len(rows)}
    assert read >= {
        "model_scores", "group_scores", "threshold_scores", "model_comparisons", "outcome_sources", "analyses",
        "code_drift", "links", "link_subgroups", "target_scores", "subgroup_recall",
    }  # fmt: skip


@pytest.mark.parametrize(("risk", "way"), [case for case in CASES if len(WAYS[case[1]](True)) == 2])
def test_what_has_no_noise_changes_in_the_same_way_for_either_outcome(worlds, risk, way):
    """The attention graph, its counts, the cautions, and the notice that something is held back."""
    noisy = {view for view, rule in ALLOWED.items() if isinstance(rule, Noisy)}
    changes = []
    for outcome in (False, True):
        before, after = worlds[risk].nights(WAYS[way](outcome))
        assert after["conclusions"].equals(conclude(Tables(after, 5)).sort(pl.all()), null_equal=True)
        rest = after.keys() - noisy - {"conclusions", "score_history", "withheld", "tokens"}
        own = pl.exclude("effect")  # an edge borrows it from `links`
        changed = {name for name in rest if not after[name].select(own).equals(before[name].select(own))}
        changes.append((changed, after["held_back"].rows()))
    assert changes[0] == changes[1] and changes[0][0] <= {"held_back", "provenance", "settings", "models"}
