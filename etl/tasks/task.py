"""A task: which of a dataset's histories or texts a model is asked about, and what the right answers are."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar

import polars as pl

from attendb.errors import StudyError
from attendb.etl.runs import SQL, Draft, Result, Unit, Workspace
from attendb.etl.study.base import suggest
from attendb.etl.tasks.attrition import Filter
from attendb.etl.tasks.cases import Case, CaseFile
from attendb.etl.tasks.labels import Labels
from attendb.etl.tasks.settings import Selection
from attendb.etl.tasks.splits.shares import Splits, define_splits
from attendb.etl.visits.icd import Codes, code_label
from attendb.models.abilities import Askable
from attendb.models.effects.outputs import Outputs
from attendb.models.history import History
from attendb.schema.queries import execute

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel


SAMPLED = 500
"""Patients or documents on which a model from elsewhere is scored. Enough to notice a wrong vocabulary or label."""


@dataclass(frozen=True)
class Landmark:
    """A time at which an effect graph asks a model about a pathway, and what came of it."""

    name: str
    """Tells it from the pathway's others, also when more are added."""
    input: History | str
    later: Sequence[Sequence[str]]
    """The labels that it has, or the visits that follow it."""
    days: float | None = None
    """Until the first of those."""


@dataclass
class Task(ABC):
    workspace: Workspace
    name: str
    """The dataset's, in the study."""

    holds: ClassVar[str]
    predicts: ClassVar[str]
    """`visits`, `outcome` or `text`."""
    reader: ClassVar[str]
    """The SQL file that joins the relation `chosen` to the dataset, ordered by `ordinal`."""
    subject: ClassVar[str]
    unused_keys: ClassVar[frozenset[str]] = frozenset()
    """The keys of an audit that mean nothing for its `subject`."""
    population: ClassVar[Filter] = Filter("in the dataset")
    default_top_k: ClassVar[int] = 1

    @property
    @abstractmethod
    def dataset(self) -> Result:
        """Its current load."""

    @property
    def parents(self) -> list[Result]:
        """The loads that its cases come from."""
        return [self.dataset]

    @property
    def outputs(self) -> Sequence[str]:
        """The logits that it needs of a model, if it does not take them all."""
        return ()

    @property
    def codes(self) -> Codes:
        """How its tokens are spelled."""
        return "verbatim"

    @property
    def _loads(self) -> dict[str, int]:
        """The ids of `parents`, as its SQL names them."""
        return {"dataset": self.dataset.id}

    def query(self, query: str, splits: Splits | None = None, /, **parameters: object) -> pl.DataFrame:
        """It may name the task's loads, `$seed` and `seeded_draw`, and with `splits` the views that those define."""
        loads, seed = self._loads, self.workspace.settings.seed
        with self.workspace.warehouse.read() as con:
            if splits:
                splits.define(con, loads["dataset"], seed)
            else:
                define_splits(con)
            return execute(con, query, {**parameters, **loads, "seed": seed}).pl()

    def vocabulary(self) -> pl.DataFrame:
        """The dataset's codes, in order, each with its `label`, `kind` and `n_patients`."""
        return self.query("FROM code_facts WHERE result_id = $dataset ORDER BY code")

    def names(self, tokens: Sequence[str]) -> dict[str, str]:
        """The name in words of each token that has one."""
        stored = dict(self.vocabulary().select("code", "label").rows())
        return {x: name for x in tokens if (name := stored.get(x) or code_label(x, self.codes))}

    @abstractmethod
    def targets(self, unit: Unit, selection: Selection, draft: Draft) -> dict[str, Any]:
        """The selection's codes or labels, checked and in the dataset's spelling."""

    @abstractmethod
    def candidates(self, splits: Splits, **selection: object) -> pl.DataFrame:
        """Each possible case of an audit: ids, `patient_draw`, and how many filters it `passed`, the split's too."""

    def filters(self, selection: Selection) -> list[Filter]:
        """Those that follow the split."""
        return [Filter("has a target", cure='Choose other targets, or set split = "all".')]

    def cohort(self, chosen: pl.DataFrame, targets: Sequence[str]) -> pl.DataFrame:
        """The candidates that were chosen, each with its `content`."""
        return chosen

    def controls(self, **parameters: object) -> pl.DataFrame:
        """Some of the `cohort`, and controls for them from the `candidates`."""
        return self.query(SQL.text("tasks/matched_controls"), **parameters)

    @abstractmethod
    def label_indices(self, outputs: Sequence[str], labels: Labels) -> Mapping[str, int]:
        """The model's output for each of the dataset's labels or codes."""

    def fitted(self, model: "AuditedModel", labels: Labels) -> "AuditedModel":
        """A model from elsewhere, in the form that this task's analyses expect."""
        return model

    def scored_cases(self, splits: Splits, scored: Sequence[str]) -> pl.DataFrame:
        """The cases to score, each with its `split`. That is `all` if nothing says whom the model was trained on."""
        rows = self._held_out(splits, scored, None if splits.shares.train else SAMPLED)
        known = splits.known(self.workspace.warehouse, self.dataset.id)
        return rows if known else rows.with_columns(split=pl.lit("all"))

    @abstractmethod
    def _held_out(self, splits: Splits, scored: Sequence[str], size: int | None) -> pl.DataFrame:
        """sequence_id, pathway_id, split and the right answer. `content` hashes what the model is given."""

    @abstractmethod
    def cases(self, rows: pl.DataFrame, targets: Sequence[str] = ()) -> AbstractContextManager[CaseFile]:
        """Some cases or controls, in their order, each with its history or text. A cohort's bring its `targets`."""

    def scored_rows(self, rows: pl.DataFrame) -> dict[str, pl.DataFrame]:
        """By table, who is behind a model's scores. `rows` are scored cases, with the first `logit` of each."""
        content = pl.col("record" if "record" in rows else "content").alias("content")
        return {"scored_facts": rows.unique("sequence_id").select("pathway_id", content, "split")}

    @abstractmethod
    def read_new(self, path: Path) -> tuple[pl.DataFrame, Sequence[History] | Sequence[str]]:
        """A row of ids for each history or text in a file, and what a model's `encode` takes."""

    def with_descriptions(self, answers: pl.DataFrame) -> pl.DataFrame:
        """Predictions, with the name in words of each `label` that has one."""
        return answers

    @abstractmethod
    def members(self, splits: Splits, age: float | None) -> pl.DataFrame:
        """Each sequence that an effect graph may use: its ids, split, a seeded `patient_draw`, and `usable`."""

    def member_cases(self, members: pl.DataFrame) -> AbstractContextManager[CaseFile]:
        return self.cases(members)

    @staticmethod
    def landmarks(cases: Sequence[Case], age: float | None) -> list[Landmark]:
        """Those of one pathway. Unless a task says otherwise, each sequence is one, and its label is what arrives."""
        return [Landmark(case.sequence_id, case.input, [case.targets]) for case in cases]

    def outputs_of(self, model: Askable, labels: Labels | None = None) -> Outputs:
        """Under the dataset's names for them, or without `labels` under the model's own."""
        own = {label: place for place, label in enumerate(model.labels)}
        columns = self.label_indices(model.labels, labels) if labels else own
        rivals = [] if model.multi_label else [range(len(model.labels))]
        return Outputs(columns, sorted(columns), rivals, can_be_held=False)

    def named_outputs(self, key: str, typed: Sequence[str], outputs: Outputs) -> list[str]:
        for label in set(typed) - outputs.columns.keys():
            raise StudyError(
                f"{key}: the model predicts no label `{label}`. {suggest(label, outputs.columns)}"
            )
        return sorted(set(typed))

    def references(self, exclusive: Sequence[Sequence[str]]) -> dict[str, str]:
        """The level that takes each one's place: the commonest, or the middle of bins, which no dataset holds."""
        holders = dict(self.vocabulary().select("code", "n_patients").rows()) if exclusive else {}
        found: dict[str, str] = {}
        for levels in exclusive:
            middle_first = [levels[(len(levels) - 1) // 2], *levels]
            found |= dict.fromkeys(levels, max(middle_first, key=lambda level: holders.get(level) or 0))
        return found

    def left_out(self, splits: Splits) -> pl.DataFrame:
        """Each target, with a sex that it does not occur in."""
        return pl.DataFrame(schema={"target": str, "sex": str})
