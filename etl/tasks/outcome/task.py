"""The task: a label is one sequence, and those that are true are an audit's cases."""

import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from attendb.errors import StudyError
from attendb.etl.outcomes.step import LOAD, Labelled
from attendb.etl.runs import SQL, Draft, Result, ResultOf, Unit
from attendb.etl.tasks.attrition import Filter, passed
from attendb.etl.tasks.cases import IDS, CaseFile, case_file
from attendb.etl.tasks.labels import Labels, listed, match_labels
from attendb.etl.tasks.patients.task import PatientTask, parse_histories
from attendb.etl.tasks.settings import Selection
from attendb.etl.tasks.splits.shares import Splits
from attendb.models.history import History

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel

_PREDICTED = "split now age_days sex prediction_time lead_days label truncated logit score"
_YES = re.compile(r"(?i)(label_?)?1|true|yes|pos(itive)?")


@dataclass
class Outcome(PatientTask):
    outcome: str
    """Its name in the study."""
    threshold: float | None = None
    """The one that the user gave."""
    table: str | None = None
    """The outcome that has the labels, if it is another."""
    reader, predicts = "tasks/patients/histories", "outcome"
    subject = "an outcome, where the labels say whom to ask and the model's `threshold` what is correct"
    unused_keys = frozenset({"incident", "related", "min_history", "top_k"})
    population = Filter("has a label and a history")

    @property
    def loaded(self) -> ResultOf[Labelled]:
        """Its current labels."""
        return self.workspace.current("outcome", self.table or self.outcome, LOAD)

    @property
    def dataset(self) -> ResultOf[None]:
        """An outcome that only tables of scores predict has none."""
        return super().dataset if self.name else ResultOf(0, "", None)

    @property
    def parents(self) -> list[Result]:
        return [self.dataset, self.loaded] if self.name else [self.loaded]

    @property
    def outputs(self) -> Sequence[str]:
        return [self.outcome]

    def label_rows(self, splits: Splits) -> pl.DataFrame:
        """The rows of split_labels.sql, by patient and time."""
        return self.query(SQL.text("tasks/outcome/split_labels"), splits)

    def _held_out(self, splits: Splits, scored: Sequence[str], size: int | None) -> pl.DataFrame:
        return self.label_rows(splits).filter(pl.col("split").is_in(scored))

    def members(self, splits: Splits, age: float | None) -> pl.DataFrame:
        return self.label_rows(splits).with_columns(usable=pl.col("length") > 0)

    def scored_rows(self, rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
        return {"prediction_facts": rows.select(name for name in (*IDS, *_PREDICTED.split()) if name in rows)}

    def cases(self, rows: pl.DataFrame, targets: Sequence[str] = ()) -> AbstractContextManager[CaseFile]:
        parse = partial(parse_histories, self.outcome)
        return case_file(self.workspace, rows.select(IDS), self.reader, parse, **self._loads)

    @property
    def _loads(self) -> dict[str, int]:
        return {"dataset": self.dataset.id, "labels": self.loaded.id}

    def candidates(self, splits: Splits, **selection: Any) -> pl.DataFrame:
        """An empty history has nothing to attend to."""
        labels = self.label_rows(splits).filter(pl.col("length") > 0)
        return labels.with_columns(passed(selection["split"], pl.col("label")), pl.col("age_days").floor())

    def controls(self, **parameters: object) -> pl.DataFrame:
        return self.query(SQL.text("tasks/outcome/label_controls"), **parameters)

    def targets(self, unit: Unit, selection: Selection, draft: Draft) -> dict[str, Any]:
        if selection.targets not in ([], [self.outcome]):
            raise StudyError(f"{unit.key}.targets: the model's one target is `{self.outcome}`. Remove it.")
        return {"targets": [self.outcome]}

    def filters(self, selection: Selection) -> list[Filter]:
        return [Filter("has the outcome", cure='Set split = "all".')]

    def label_indices(self, outputs: Sequence[str], labels: Labels) -> Mapping[str, int]:
        return {self.outcome: 0}

    def fitted(self, model: "AuditedModel", labels: Labels) -> "AuditedModel":
        from attendb.models.attention.model import OutcomeModel

        outputs, name = list(model.labels), self.outcome
        for other in labels.given.keys() - {name}:
            raise StudyError(f"{labels.key}.labels.{other}: the outcome is `{name}`. Pair only that.")
        output = match_labels([name], outputs, labels.given, labels.key).get(name)
        yes = [index for index, label in enumerate(outputs) if _YES.fullmatch(str(label))]
        if output is None and len(outputs) == 1:
            output = 0
        elif output is None and len(outputs) == 2 and len(yes) == 1 and not model.multi_label:
            output = yes[0]
        elif output is None:
            raise StudyError(
                f"{labels.key}.labels: nothing says which of the model's labels, {listed(outputs)}, is the outcome. "
                f'Name it, as in labels = {{ {name} = "{outputs[-1]}" }}.'
            )
        return OutcomeModel(model, name, output)

    def read_new(self, path: Path) -> tuple[pl.DataFrame, list[History]]:
        """Each patient is asked about at their last event."""
        ids, histories = self._read_new(path, for_outcomes=True)
        return ids, [
            replace(x, now=max(at or 0 for times in x.times or () for at in times)) for x in histories
        ]
