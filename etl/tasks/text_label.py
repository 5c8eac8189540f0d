"""The cohort of an audit on texts: every labelled document of a split, with its label as the target."""

import polars as pl

from attendb.errors import StudyError
from attendb.etl.audit.settings import Audit
from attendb.etl.runs.queries import SQL, define_splits
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.study.base import suggest
from attendb.etl.tasks.attrition import Filter, refuse_empty, store_attrition
from attendb.etl.tasks.task import Case, Cohort, Subject
from attendb.etl.texts.labels import NOT_NAMED, nameable
from attendb.schema.queries import execute, scalar

DEFAULT_TOP_K = 1


def cohort(unit: Unit, audit: Audit, subject: Subject, dataset_name: str) -> Cohort:
    if unused := sorted(audit.model_fields_set & {"incident", "related", "min_history"}):
        raise StudyError(f"{unit.key}.{unused[0]} applies to visits, not to texts. Remove it.")
    dataset = unit.workspace.current("dataset", dataset_name)["load"]
    result = unit.stage(
        "cohort",
        lambda result: _select(unit, audit, dataset, result),
        config={**audit.model_dump(include={"split", "targets", "sample"}), "dataset": dataset_name},
        after=[dataset],
    )
    top_k = audit.top_k or DEFAULT_TOP_K
    return Cohort(result, dataset, "tasks/text_cases", _cases, top_k, result.details["targets"])


def _select(unit: Unit, audit: Audit, dataset: Result, result: Result) -> None:
    with unit.warehouse.write() as con:
        labels = dict(SQL.run(con, "tasks/text_labels", dataset=dataset.id).fetchall())
        if not labels:
            raise StudyError(
                f"{unit.key}: the dataset marks mentions but gives its documents no label. "
                'A classifier is audited on a dataset of format = "text".'
            )
        for target in audit.targets:
            if target not in labels:
                advice = suggest(target, names[:20]) if (names := nameable(labels)) else NOT_NAMED
                raise StudyError(f"{unit.key}.targets: no document has the label `{target}`. {advice}")
        parameters = {
            "dataset": dataset.id,
            "seed": unit.study.seed,
            "split": audit.split,
            "targets": audit.targets or list(labels),
            "sample": audit.sample,
        }
        define_splits(con)
        execute(con, f"CREATE TEMP TABLE candidates AS {SQL.text('tasks/text_candidates')}", parameters)
        query = "SELECT count(DISTINCT pathway_id) FROM candidates WHERE passed >= $step"
        left = [scalar(con, query, step=step) for step in range(3)]
        filters = [
            Filter("in the dataset", left[0]),
            Filter(
                f"in the split `{audit.split}`", left[1], 'Set split = "all", or give the dataset that split.'
            ),
            Filter("has a target", left[2], 'Choose other targets, or set split = "all".'),
        ]
        if audit.sample:
            filters.append(Filter("in the sample", min(left[2], audit.sample)))
        refuse_empty(unit.key, filters)
        store_attrition(con, result, filters)
        SQL.store(con, "tasks/text_cohort", "cohort_facts", result.id, **parameters)
    result.details["targets"] = parameters["targets"]


def _cases(rows: pl.DataFrame) -> list[Case]:
    columns = rows.select("sequence_id", "pathway_id", "content", "text", "label")
    return [
        Case(sequence, pathway, content, text, [label])
        for sequence, pathway, content, text, label in columns.iter_rows()
    ]
