"""The stage that selects an audit's cases, and the model together with them."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

import polars as pl
from polars.selectors import by_name

from attendb.errors import StudyError
from attendb.etl.predictions.abilities import ShowsAttention
from attendb.etl.predictions.logits import Logits
from attendb.etl.runs import Draft, Result, Stage, Unit
from attendb.etl.tasks import CaseFile, Task
from attendb.etl.tasks.attrition import attrition_rows, counted, refuse_empty, split_filter
from attendb.etl.tasks.cases import IDS
from attendb.etl.tasks.settings import Selection

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel


@dataclass(frozen=True)
class Selected:
    n_pathways: int
    next_step: int
    """Where the filters that need the model go on in `attrition_facts`."""
    targets: Sequence[str]
    related: Sequence[str] | None
    parameters: dict[str, Any]
    """Those that its candidates were drawn with."""


COHORT = Stage("cohort", Selected, version=3)


class ModelOnCohort:
    """Making one runs the stage. The model and the rows are loaded only if a later stage needs them, and then once."""

    def __init__(self, unit: Unit, selection: Selection, stored: ShowsAttention, task: Task) -> None:
        if unused := sorted(selection.model_fields_set & task.unused_keys):
            raise StudyError(f"{unit.key}.{unused[0]} does not apply to {task.subject}. Remove it.")
        self.unit, self.stored, self.task = unit, stored, task
        self.top_k, splits = selection.top_k or task.default_top_k, stored.splits
        config = selection.model_dump(include=Selection.model_fields.keys() - {"model", "dataset", "top_k"})

        def select(draft: Draft) -> Selected:
            parameters = config | task.targets(unit, selection, draft)
            in_split = split_filter(draft, selection.split, splits.known(unit.warehouse, task.dataset.id))
            filters = [task.population, in_split, *task.filters(selection)]
            self.candidates = task.candidates(splits, **parameters)
            chosen = self.candidates.filter(passed=len(filters) - 1)
            refuse_empty(unit.key, filters := counted(self.candidates, filters, selection.sample))
            targets, size = parameters["targets"], filters[-1].n_pathways
            rows = task.cohort(chosen.filter(pl.col("patient_draw").rank("dense") <= size), targets)
            rows = rows.select(by_name(*IDS, "cut", "age_days", "sex", require_all=False))
            unit.store(draft, attrition_facts=attrition_rows(filters), cohort_facts=rows)
            return Selected(size, len(filters), targets, parameters["related"], parameters)

        described = config | {"dataset": task.name, "shares": splits.shares}
        self.cohort = unit.stage(COHORT, select, config=described, after=[*task.parents, *splits.kept])

    @cached_property
    def rows(self) -> pl.DataFrame:
        query = "FROM cohort_facts WHERE result_id = $id ORDER BY sequence_id"
        return self.unit.warehouse.frame(query, id=self.cohort.id)

    @cached_property
    def candidates(self) -> pl.DataFrame:
        return self.task.candidates(self.stored.splits, **self.cohort.details.parameters)

    def cases(self, rows: pl.DataFrame) -> AbstractContextManager[CaseFile]:
        return self.task.cases(rows, self.cohort.details.targets)

    def inferred(self, sequences: Result) -> pl.DataFrame:
        """Its rows, with what the model made of each."""
        query = """
            SELECT sequence_id, in_top_k, correct, audited
            FROM member_facts JOIN sequence_facts USING (sequence_key) WHERE result_id = $id"""
        return self.rows.join(self.unit.warehouse.frame(query, id=sequences.id), "sequence_id")

    @cached_property
    def model(self) -> "AuditedModel":
        return self.stored.load()

    @cached_property
    def logits(self) -> Logits:
        return Logits(self.unit, replace(self.stored, load=lambda: self.model), self.task)

    @cached_property
    def labels(self) -> Mapping[str, int]:
        labels = self.task.label_indices(self.model.labels, self.stored.labels)
        if not labels.keys() & (targets := self.cohort.details.targets):
            raise StudyError(
                f"{self.unit.key}.targets: the model cannot predict {', '.join(targets)}, since it was not trained "
                "on them. Choose other targets, or train it on data that has these."
            )
        return labels

    def indices(self, names: Iterable[str]) -> list[int]:
        """The outputs for those of `names` that the model has."""
        return [self.labels[name] for name in names if name in self.labels]

    @property
    def related(self) -> list[int] | None:
        related = self.cohort.details.related
        return None if related is None else self.indices(related)
