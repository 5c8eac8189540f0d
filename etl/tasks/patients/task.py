"""What the tasks on patients share: reading histories from the warehouse or from a new file, and binning labs."""

from abc import ABC
from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from attendb.etl.runs import SQL, ResultOf
from attendb.etl.tasks.cases import Case, CaseFile, case_file
from attendb.etl.tasks.patients.bins import lab_bins
from attendb.etl.tasks.splits.shares import Splits
from attendb.etl.tasks.task import Task
from attendb.etl.visits.histories import Histories
from attendb.etl.visits.icd import Codes
from attendb.etl.visits.reading import read_visits
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.step import LOAD
from attendb.models.bins import Bins
from attendb.models.history import History


@dataclass
class PatientTask(Task, ABC):
    spec: VisitsDataset
    holds = "visits"

    @property
    def dataset(self) -> ResultOf[None]:
        return self.workspace.current("dataset", self.name, LOAD)

    @property
    def codes(self) -> Codes:
        return self.spec.codes

    def histories(self, patients: Iterable[str]) -> AbstractContextManager[CaseFile]:
        """The whole history of each of these patients of the dataset, in their order."""
        ids = pl.DataFrame({"pathway_id": patients}, {"pathway_id": pl.String})
        chosen = ids.with_columns(sequence_id="pathway_id", content=pl.lit(""))
        parse = partial(parse_histories, "")
        return case_file(
            self.workspace, chosen, "tasks/patients/histories", parse, dataset=self.dataset.id, labels=0
        )

    def bins(self, patients: pl.DataFrame) -> Bins:
        if "labs" not in self.spec.other_kinds:
            return Bins()
        with self.workspace.warehouse.read() as con:
            return lab_bins(con, self.dataset.id, patients)

    def left_out(self, splits: Splits) -> pl.DataFrame:
        outcome = next(iter(self.outputs), None)
        return self.query(SQL.text("tasks/patients/one_sex"), splits, labels=0, outcome=outcome)

    def _read_new(self, path: Path, for_outcomes: bool) -> tuple[pl.DataFrame, Histories]:
        """New histories come as the dataset's did; where those were a standard layout, a plain table will do."""
        place: dict[str, object] = {"path": path, "url": None, "query": None, "sheet": None}
        own = path.is_dir() or (self.spec.format == "meds" and self.spec.other_kinds)
        spec = self.spec.model_copy(update=place if own else place | {"format": "visits"})
        with TemporaryDirectory() as scratch:
            visits = read_visits(spec, Path(scratch), for_outcomes)
        visits = visits.with_columns(ordinal=pl.col("patient_id").rle_id().cast(pl.Int64))
        histories = Histories(visits.with_columns(time="known_at") if for_outcomes else visits)
        return visits.select(pl.col("patient_id").unique(maintain_order=True)), histories


def parse_histories(outcome: str, rows: pl.DataFrame) -> Iterator[Case]:
    """The rows of histories.sql."""
    rows, is_event = rows.sort("ordinal", "turn", "visit_index", "code_index"), pl.col("code").is_not_null()
    events = rows.filter(is_event)
    histories = Histories(events)
    places = {ordinal: place for place, ordinal in enumerate(events["ordinal"].unique(maintain_order=True))}
    asked = rows.filter(~is_event).select(
        "ordinal", "now", "timed", "aged", "label", "sex", "sequence_id", "pathway_id", "content"
    )
    for ordinal, now, timed, aged, label, sex, sequence_id, pathway_id, content in asked.iter_rows():
        known = histories.known(places[ordinal], now, timed) if ordinal in places else None
        if not (known and known.visits):
            known = History([], [], None, now if aged else None, [], [], [], visit_ids=[])
        history = replace(known, sex=sex, patient_id=pathway_id)
        yield Case(sequence_id, pathway_id, content, history, [outcome] if label else [])
