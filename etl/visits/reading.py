"""From a dataset's settings to ordered visits, in bounded memory and whatever the order of the rows."""

import logging
from collections.abc import Iterator, Sequence
from importlib import import_module
from itertools import chain
from pathlib import Path
from types import ModuleType

import numpy as np
import polars as pl

from attendb.analytics.cautions import Topic
from attendb.errors import InputError
from attendb.etl.runs.ahead import ahead
from attendb.etl.visits.account import Account
from attendb.etl.visits.cautions import CODE_KEYS, cautions
from attendb.etl.visits.changes import Earlier
from attendb.etl.visits.columns import SCHEMA
from attendb.etl.visits.folders import namesakes
from attendb.etl.visits.interpretation import Meanings
from attendb.etl.visits.ordering import ordered_days, ordered_visits, packed
from attendb.etl.visits.piles import batches, stacked
from attendb.etl.visits.placing import is_in_use, placed
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staging
from attendb.etl.visits.vocabulary import Vocabulary

log = logging.getLogger("attendb")

Rows = dict[str, pl.DataFrame]
"""By the name of the table that they belong in."""


def _format(dataset: VisitsDataset) -> ModuleType:
    return import_module(f"attendb.etl.visits.formats.{dataset.format}")


def source_files(dataset: VisitsDataset) -> list[Path]:
    """The files that loading the dataset reads."""
    return [path for table in _format(dataset).tables(dataset).values() for path in table]


def _count(events: pl.DataFrame, patients: pl.DataFrame, visits: pl.DataFrame, account: Account) -> None:
    """What became of a batch's events."""
    count, dataset = account.count, account.staging.dataset
    diagnoses, starts = pl.col("kind").is_null(), visits.filter(code_index=0)
    # The patients of MEDS are in no table.
    is_listing = "patients" in account.staging.has and dataset.format != "meds"
    unlisted = events.select(pl.col("patient").filter(~pl.col("is_listed") & is_listing).unique())
    count("patients who are not listed", unlisted)
    count("patients", patients)
    count("patients without a sex", patients, pl.col("sex").is_null())
    count("visits", starts)
    count("visits without an age", starts, pl.col("age_days").is_null())
    count("diagnoses dated by a year or a month", events, pl.col("slack") > 0)
    count("diagnoses read", events, diagnoses)
    count("diagnoses mapped from the other ICD version", events, pl.col("mapped"))
    count("diagnoses unmapped", events, pl.col("unmapped"))
    for kind in ["diagnoses", *dataset.other_kinds]:
        count(f"{kind} stored", visits, pl.col("kind") == kind if dataset.other_kinds else None)
    counts = account.counts
    counts["diagnoses repeated within a visit"] = counts["diagnoses read"] - counts["diagnoses stored"]
    if dataset.other_kinds:
        count("other events repeated", events, ~diagnoses)
        count("other events repeated", visits, pl.col("kind") != "diagnoses", sign=-1)
        count("labs with a value", visits, (pl.col("kind") == "labs") & pl.col("value").is_not_null())


class Load:
    """Reads the source. Then `patients` gives their rows, and after that `rejected` and `summary` give the rest."""

    def __init__(self, staging: Staging) -> None:
        self.staging, dataset = staging, staging.dataset
        _format(dataset).read(dataset, staging)
        staging.keep_rejected()
        if dataset.format not in ("visits", "meds", "fhir"):  # these read files of any name
            staging.passed_over += namesakes(dataset, source_files(dataset))
        self._meanings = Meanings(staging)
        self.vocabulary = Vocabulary(self._meanings)
        self.items: list[str] = []
        """What each of a patient's `counts` is."""
        self._example = ""

    def patients(self, earlier: Earlier) -> Iterator[Rows]:
        """Batches of the whole patients who are not as in the `earlier` load."""
        for rows in ahead(batches(self._changed(earlier))):
            yield self._histories(rows)

    def _changed(self, earlier: Earlier) -> Iterator[pl.DataFrame]:
        staging = self.staging
        # Even if nobody has changed, an empty batch must name the items that are counted.
        for staged in chain(staging.whole_patients(staging.rows), [SCHEMA.to_frame()]):
            if "label" in staging.has:
                self.vocabulary.add_labels(staged)
            rows = self._meanings.read(staged, staging.timed)
            if staging.if_unused:
                for source in rows.drop_nulls("counted").filter(is_in_use("patient_id"))["source"].unique():
                    staging.if_unused.pop(source, None)
            yield earlier.changed(rows, staging)

    def _histories(self, rows: pl.DataFrame) -> Rows:
        staging = self.staging
        rows = rows.with_columns(patient=pl.col("content").rle_id().set_sorted())
        people = rows.select("patient_id", "content")[rows["patient"].arg_unique()]
        visit = pl.col("visit_id").cast(pl.Categorical(pl.Categories.random())).to_physical()
        rows = rows.drop(people.columns).with_columns(visit_id=packed("patient", visit))
        account = Account(staging, len(people))
        events, tables = placed(rows, account)
        patients = tables["patient_facts"].sort("patient")
        visits = ordered_days(events) if staging.dataset.other_kinds else ordered_visits(events, account)
        _count(events, patients, visits, account)
        self.items = sorted(account.counts)
        counts = np.column_stack([account.counts[item] for item in self.items])
        self.add_counts(counts.sum(0).tolist())
        self.vocabulary.count(visits)
        # The place of a bad row may change while its patient does not, so they are always loaded again.
        content = people["content"].set(pl.Series(account.has_bad_rows), None)
        memory = pl.select(content, has_events=account.counts["visits"] > 0, counts=counts.astype(np.int32))
        visits = visits.with_columns(token=self._meanings.names[visits["token"]]).rename({"token": "code"})
        tables |= {"visit_facts": visits, "patient_facts": patients.hstack(memory[patients["patient"]])}
        ids = people.select("patient_id")
        return {table: ids[own["patient"]].hstack(own.drop("patient")) for table, own in tables.items()}

    def add_counts(self, counts: Sequence[int]) -> None:
        """The sum of some patients' `counts`. A reason to leave rows out, or a kind, is listed only if it occurs."""
        for item, count in zip(self.items, counts, strict=True):
            if count or not (item.startswith("rows ") or item.endswith(" stored")):
                self.staging.counts[item] += count

    def rejected(self) -> Iterator[pl.DataFrame]:
        """file, row, and one of its reasons."""
        for share in self.staging.rejected.shares():
            rows = stacked(share).group_by("file", "row").min().sort("file", "row")
            self._example = self._example or " A rejected row is {}, row {}: {}.".format(*rows.row(0))
            yield rows

    def summary(self) -> Rows:
        """Refuses a dataset of which nothing is left."""
        dataset, counts = self.staging.dataset, self.staging.counts
        if not counts["visits"]:
            reasons = "".join(f"; {item}: {n:,}" for item, n in counts.items() if n and item != "rows read")
            keys = f" and {CODE_KEYS[dataset.format]}" if dataset.format in CODE_KEYS else ""
            what = f"no {' or '.join(dataset.events)}" if dataset.other_kinds else "no diagnosis"
            where = dataset.path or "the query"
            raise InputError(f"{where} holds {what}{reasons}. Check the data{keys}.{self._example}")
        if "diagnoses" in dataset.events and (unused := self.staging.if_unused):
            raise InputError(unused[min(unused)])
        return {
            "code_facts": self.vocabulary.codes(self.staging),
            "load_count_facts": pl.DataFrame(sorted(counts.items()), ["item", "n"], orient="row"),
        }


def read_visits(dataset: VisitsDataset, scratch: Path, for_outcomes: bool = False) -> pl.DataFrame:
    """The visits of a dataset that fits in memory, in order. With no view to list them, rows left out are logged."""
    load = Load(Staging(dataset, source_files(dataset), scratch, for_outcomes))
    parts = [(x["visit_facts"], x["patient_facts"]["patient_id", "sex"]) for x in load.patients(Earlier())]
    visits = pl.concat(own.join(sexes, "patient_id", maintain_order="left") for own, sexes in parts)
    for rejected in chain.from_iterable(rows.iter_rows() for rows in load.rejected()):
        log.warning("%s, row %d is left out: %s.", *rejected)
    load.summary()
    for topic, message in sorted(cautions(load.staging).items()):
        if topic not in (Topic.REJECTED_VISITS, Topic.UNMAPPED):  # these two point to views
            log.warning("%s: %s", dataset.path, message)
    return visits.sort("patient_id", maintain_order=True)
