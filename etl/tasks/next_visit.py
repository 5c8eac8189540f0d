"""The cohort of an audit on visits: one history for each patient who goes on to have a target code."""

from collections.abc import Sequence
from typing import cast

import polars as pl

from attendb.errors import StudyError
from attendb.etl.audit.settings import Audit
from attendb.etl.runs.queries import SQL, define_splits
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.tasks.attrition import Filter, refuse_empty, store_attrition
from attendb.etl.tasks.splits import keeps_splits
from attendb.etl.tasks.task import Case, Cohort, Subject
from attendb.etl.visits.histories import Histories
from attendb.etl.visits.icd import Codes, code_label, expand_code
from attendb.etl.visits.settings import VisitsDataset
from attendb.schema.queries import execute

DEFAULT_TOP_K = 2


def cohort(unit: Unit, audit: Audit, subject: Subject, dataset_name: str) -> Cohort:
    dataset = unit.workspace.current("dataset", dataset_name)["load"]
    codes = cast(VisitsDataset, unit.study.datasets[dataset_name]).codes
    config = audit.model_dump(include={"split", "targets", "incident", "related", "min_history", "sample"})
    result = unit.stage(
        "cohort",
        lambda result: _select(unit, audit, subject, dataset, codes, result),
        config={**config, "dataset": dataset_name, "shares": subject.split},
        after=[dataset, *keeps_splits(subject.scores)],
    )
    top_k = audit.top_k or DEFAULT_TOP_K
    return Cohort(
        result,
        dataset,
        "tasks/visit_cases",
        _cases,
        top_k,
        result.details["targets"],
        result.details["related"],
    )


def _expand(typed: Sequence[str], codes: Codes) -> list[str]:
    return sorted({token for code in typed for token in expand_code(code, codes)})


def _check_codes(unit: Unit, audit: Audit, dataset: Result, codes: Codes, result: Result) -> None:
    """Refuse a code that neither ICD nor the data knows, and targets of which the data has none."""
    with unit.warehouse.read() as con:
        present = {
            code
            for (code,) in con.execute(
                "SELECT code FROM code_facts WHERE result_id = ?", [dataset.id]
            ).fetchall()
        }
    for key in ("targets", "incident", "related"):
        for typed in getattr(audit, key) or ():
            tokens = expand_code(typed, codes)
            checkable = codes != "verbatim" or key == "targets"
            if checkable and not any(token in present or code_label(token, codes) for token in tokens):
                raise StudyError(
                    f"{unit.key}.{key}: unknown code `{typed}`. Correct it; the view `visits` has the dataset's codes."
                )
    absent = [typed for typed in audit.targets if not present.intersection(expand_code(typed, codes))]
    if len(absent) == len(audit.targets):
        raise StudyError(
            f"{unit.key}.targets: no visit in the dataset holds {', '.join(absent)}, so the cohort is empty. "
            "Choose targets from the view `visits`."
        )
    if absent:
        result.cautions["absent_targets"] = f"No visit in the dataset holds the targets {', '.join(absent)}."


def _select(
    unit: Unit, audit: Audit, subject: Subject, dataset: Result, codes: Codes, result: Result
) -> None:
    _check_codes(unit, audit, dataset, codes, result)
    targets = _expand(audit.targets, codes)
    result.details |= {
        "targets": targets,
        "related": None if audit.related is None else _expand([*audit.related, *audit.targets], codes),
    }
    parameters = {
        "dataset": dataset.id,
        "seed": unit.study.seed,
        "split": audit.split,
        "train": subject.split.train,
        "dev": subject.split.dev,
        "targets": targets,
        "incident": targets if audit.incident is None else _expand(audit.incident, codes),
        "min_history": audit.min_history,
        "sample": audit.sample,
    }
    result.details["parameters"] = parameters.copy()
    parameters["scores"] = subject.scores.id if subject.scores else None
    with unit.warehouse.write() as con:
        define_splits(con)
        execute(con, f"CREATE TEMP TABLE candidates AS {SQL.text('tasks/visit_candidates')}", parameters)
        passed = dict(con.execute("SELECT passed, count(*) FROM candidates GROUP BY passed").fetchall())
        left = [sum(count for level, count in passed.items() if level >= step) for step in range(5)]
        filters = [
            Filter("in the dataset", left[0]),
            Filter(
                f"in the split `{audit.split}`", left[1], 'Set split = "all", or give that split a share.'
            ),
            Filter("has a target", left[2], 'Choose other targets, or set split = "all".'),
            Filter(
                f"has {audit.min_history} earlier visits",
                left[3],
                "Lower `min_history`, or set incident = [].",
            ),
            Filter("has no earlier incident code", left[4], "Shorten `incident`."),
        ]
        if audit.sample:
            filters.append(Filter("in the sample", min(left[4], audit.sample)))
        refuse_empty(unit.key, filters)
        store_attrition(con, result, filters)
        SQL.store(con, "tasks/visit_cohort", "cohort_facts", result.id, **parameters)
    if audit.split != "test":
        result.cautions["not_held_out"] = (
            f'With split = "{audit.split}", the cohort may hold patients whom the model was trained or tuned on.'
        )


def _cases(rows: pl.DataFrame) -> list[Case]:
    """Each patient's rows end with the predicted visit, cut down to its targets."""
    ids = rows.filter(pl.col("ordinal").is_first_distinct()).select("sequence_id", "pathway_id", "content")
    return [
        Case(sequence_id, pathway_id, content, history.before(-1), history.visits[-1])
        for (sequence_id, pathway_id, content), history in zip(ids.iter_rows(), Histories(rows), strict=True)
    ]
