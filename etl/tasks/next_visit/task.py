"""Predicting the codes of a patient's next visit from the visits before it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.errors import StudyError
from attendb.etl.outcomes.codes import tokens_of
from attendb.etl.runs import SQL, Draft, Unit
from attendb.etl.tasks.ages import DAYS_A_YEAR
from attendb.etl.tasks.attrition import Filter
from attendb.etl.tasks.cases import IDS, Case, CaseFile, case_file
from attendb.etl.tasks.labels import Labels
from attendb.etl.tasks.patients.task import PatientTask
from attendb.etl.tasks.settings import Selection
from attendb.etl.tasks.splits.shares import Splits
from attendb.etl.tasks.task import Landmark
from attendb.etl.visits.histories import Histories
from attendb.etl.visits.icd import Codes, code_label, expand_code, finer_than_a_token
from attendb.models.abilities import Askable
from attendb.models.effects.outputs import Outputs
from attendb.models.history import MIN_HISTORY, History

SHORTEST_WAIT = 0.5  # in days, between two visits of one day


@dataclass
class NextVisit(PatientTask):
    """An audit takes one history of each patient who goes on to have a target code."""

    reader, predicts, default_top_k = "tasks/next_visit/visit_cases", "visits", 2

    def candidates(self, splits: Splits, **selection: object) -> pl.DataFrame:
        return self.query(SQL.text("tasks/next_visit/visit_candidates"), splits, **selection)

    def cohort(self, chosen: pl.DataFrame, targets: Sequence[str]) -> pl.DataFrame:
        chosen = chosen.select("sequence_id", "pathway_id", "cut", "age_days")
        return self.query(SQL.text("tasks/next_visit/visit_cohort"), chosen=chosen, targets=targets)

    def controls(self, **parameters: object) -> pl.DataFrame:
        return self.query(SQL.text("tasks/next_visit/visit_controls"), drawn=super().controls(**parameters))

    def targets(self, unit: Unit, selection: Selection, draft: Draft) -> dict[str, Any]:
        _check_codes(unit, selection, set(self.vocabulary()["code"]), self.codes, draft)
        targets, incident, related = selection.targets, selection.incident, selection.related
        return {
            "targets": _expand(targets, self.codes),
            "incident": _expand(targets if incident is None else incident, self.codes),
            "related": None if related is None else _expand([*related, *targets], self.codes),
        }

    def filters(self, selection: Selection) -> list[Filter]:
        earlier = f"has {selection.min_history} earlier visits"
        return [
            *super().filters(selection),
            Filter(earlier, cure="Lower `min_history`, or set incident = []."),
            Filter("has no earlier incident code", cure="Shorten `incident`."),
        ]

    def label_indices(self, outputs: Sequence[str], labels: Labels) -> Mapping[str, int]:
        return {label: index for index, label in enumerate(outputs)}

    def _held_out(self, splits: Splits, scored: Sequence[str], size: int | None) -> pl.DataFrame:
        query = SQL.text("tasks/next_visit/scored_visits")
        return self.query(query, splits, splits=list(scored), size=size, min_history=MIN_HISTORY)

    def cases(self, rows: pl.DataFrame, targets: Sequence[str] = ()) -> AbstractContextManager[CaseFile]:
        chosen, parse = rows.select(*IDS, "cut"), _cases if targets else _inputs
        return case_file(self.workspace, chosen, self.reader, parse, targets=list(targets), **self._loads)

    def read_new(self, path: Path) -> tuple[pl.DataFrame, Histories]:
        return self._read_new(path, for_outcomes=False)

    def with_descriptions(self, answers: pl.DataFrame) -> pl.DataFrame:
        names = {code: code_label(code, self.codes) for code in answers["label"].unique()}
        if self.spec.other_kinds:
            others = self.vocabulary().filter(pl.col("kind") != "diagnoses")
            names |= dict(others.select("code", "label").rows())
        described = answers["label"].replace_strict(names, return_dtype=pl.String)
        return answers.insert_column(3, described.alias("description"))

    def members(self, splits: Splits, age: float | None) -> pl.DataFrame:
        days = age and age * DAYS_A_YEAR
        return self.query(SQL.text("tasks/next_visit/landmark_patients"), splits, days=days)

    def member_cases(self, members: pl.DataFrame) -> AbstractContextManager[CaseFile]:
        return self.histories(members["pathway_id"])

    @staticmethod
    def landmarks(cases: Sequence[Case], age: float | None) -> list[Landmark]:
        """Each visit but the first is one, or else a birthday is."""
        history: History = cases[0].input
        ages, found = history.ages, []
        now = age and age * DAYS_A_YEAR
        cuts = [sum(x is not None and x < now for x in ages)] if now else range(1, len(ages))
        for cut in cuts:
            start, end = now or ages[cut - 1], ages[cut] if cut < len(ages) else None
            days = None if start is None or end is None else max(end - start, SHORTEST_WAIT)
            known = replace(history.before(cut), now=now)
            found.append(Landmark(str(cut), known, history.visits[cut:], days))
        return found

    def outputs_of(self, model: Askable, labels: Labels | None = None) -> Outputs:
        """A softmax is shared among the dataset's codes of one kind, and so not with tokens for time or padding."""
        columns = {label: place for place, label in enumerate(model.labels)}
        if model.multi_label or model.rates:
            return Outputs(columns, sorted(columns))
        by_kind = sorted(self.vocabulary().group_by("kind").agg("code")["code"].to_list())
        kinds = [[code for code in codes if code in columns] for codes in by_kind]
        columns = {code: columns[code] for codes in kinds for code in codes}
        return Outputs(columns, sorted(columns), [[columns[x] for x in codes] for codes in kinds if codes])

    def named_outputs(self, key: str, typed: Sequence[str], outputs: Outputs) -> list[str]:
        refusal = "the model does not predict `{}`. Choose a code that it was trained on."
        meant = (tokens_of(key, code, self.codes, outputs.columns, refusal) for code in typed)
        return sorted(outputs.columns.keys() & set().union(*meant))


def _expand(typed: Sequence[str], codes: Codes) -> list[str]:
    return sorted({token for code in typed for token in expand_code(code, codes)})


def _check_codes(unit: Unit, selection: Selection, present: set[str], codes: Codes, draft: Draft) -> None:
    """Refuse a code that neither ICD nor the data knows, and targets of which the data has none."""
    for key in ("targets", "incident", "related"):
        for typed in getattr(selection, key) or ():
            tokens = expand_code(typed, codes)
            checkable = codes != "verbatim" or key == "targets"
            if checkable and not any(token in present or code_label(token, codes) for token in tokens):
                raise StudyError(
                    f"{unit.key}.{key}: unknown code `{typed}`. Correct it; the view `visits` has the dataset's codes."
                )
    for typed in selection.targets:
        if finer := finer_than_a_token(typed, codes):
            raise StudyError(
                f"{unit.key}.targets: `{typed}` is finer than the dataset's tokens, so it would audit all of {finer}. "
                f'Write {finer}, or give the dataset codes = "verbatim".'
            )
    absent = [typed for typed in selection.targets if not present.intersection(expand_code(typed, codes))]
    if len(absent) == len(selection.targets):
        raise StudyError(
            f"{unit.key}.targets: no visit in the dataset holds {', '.join(absent)}, so the cohort is empty. "
            "Choose targets from the view `visits`."
        )
    if absent:
        draft.caution(Topic.ABSENT_TARGETS, f"No visit in the dataset holds the targets {', '.join(absent)}.")


def _cases(rows: pl.DataFrame) -> Iterator[Case]:
    """Each patient's rows end with the predicted visit, cut down to its targets."""
    for case in _inputs(rows):
        yield replace(case, input=case.input.before(-1), targets=case.input.visits[-1])


def _inputs(rows: pl.DataFrame) -> Iterator[Case]:
    ids = rows.filter(pl.col("ordinal").is_first_distinct()).select("sequence_id", "pathway_id", "content")
    return (
        Case(sequence_id, patient, content, replace(history, patient_id=patient), ())
        for (sequence_id, patient, content), history in zip(ids.rows(), Histories(rows), strict=True)
    )
