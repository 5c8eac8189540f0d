"""Loading a dataset of visits without a warehouse."""

import tempfile
import textwrap
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from attendb.etl.tables.sources import fetch
from attendb.etl.visits.cautions import cautions
from attendb.etl.visits.changes import Earlier
from attendb.etl.visits.reading import Load, source_files
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staging


@dataclass
class Loaded:
    visits: pl.DataFrame
    patients: pl.DataFrame
    codes: pl.DataFrame
    counts: dict
    rejected: list
    cautions: dict
    stays: pl.DataFrame | None

    def histories(self):
        """Each patient's visits in order, as (age in days, codes)."""
        found = defaultdict(list)
        for patient, visit_index, code_index, age, code, *_ in self.visits.rows():
            if code_index == 0:
                found[patient].append((age, []))
            assert (visit_index, code_index) == (len(found[patient]) - 1, len(found[patient][-1][1]))
            found[patient][-1][1].append(code)
        return dict(found)


def load(path, format="visits", for_outcomes=False, **settings):
    with tempfile.TemporaryDirectory() as scratch:
        dataset = VisitsDataset(format=format, path=path, **settings)
        tables = source_files(dataset) or [fetch(dataset, Path(scratch), Path(scratch), 30, "1GB")]
        loading = Load(Staging(dataset, tables, Path(scratch), for_outcomes))
        batches = list(loading.patients(Earlier()))
        rejected = [(row, reason) for frame in loading.rejected() for _, row, reason in frame.rows()]
    facts = loading.summary() | {table: pl.concat(rows[table] for rows in batches) for table in batches[0]}
    return Loaded(
        facts["visit_facts"],
        facts["patient_facts"].drop("content", "counts", "has_events"),
        facts["code_facts"],
        counts=dict(facts["load_count_facts"].rows()),
        rejected=rejected,
        cautions=cautions(loading.staging),
        stays=facts.get("stay_facts"),
    )


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(textwrap.dedent(text).lstrip("\n"), encoding="utf-8")
    return path
