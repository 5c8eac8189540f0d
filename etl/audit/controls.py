"""The stages that set an audit's cases beside controls, so that a model which says yes to everyone is seen."""

from dataclasses import dataclass
from types import NoneType

import polars as pl
from polars.selectors import by_name

from attendb.analytics.queries import SQL as ANALYTICS
from attendb.analytics.targets.scores import discrimination, target_scores
from attendb.etl.audit.cohort import ModelOnCohort
from attendb.etl.audit.settings import Audit
from attendb.etl.runs import SQL, Draft, Result, Stage, Unit
from attendb.etl.tasks.ages import age_bands
from attendb.etl.tasks.cases import IDS
from attendb.schema.queries import append

MOST_CASES, CONTROLS_PER_CASE = 2000, 4
_STORED = (*IDS, "label", "is_case", "fitting", "cut", "length", "age_days", "last_age_days")
_CONTRAST = """
    SELECT c.*, last_age_days / 365.25 AS years, sex FROM contrast_facts AS c
    LEFT JOIN patient_facts AS p ON p.result_id = $dataset AND pathway_id = patient_id
    WHERE c.result_id = $controls ORDER BY sequence_id, cut, label"""


@dataclass(frozen=True)
class Recalled:
    n_run: int
    """The cases and controls that the model had to run on."""


CONTROLS = Stage("controls", NoneType, version=2)
RECALL = Stage("recall", Recalled)
SUBGROUPS = Stage("subgroups", NoneType)


def controls_stage(unit: Unit, audited: ModelOnCohort) -> Result:
    """They are drawn before the inference, which then keeps the logits of the cases among them."""

    def build(draft: Draft) -> None:
        given = {"most_cases": MOST_CASES, "per_case": CONTROLS_PER_CASE, **audited.cohort.details.parameters}
        rows = audited.task.controls(candidates=audited.candidates, cohort=audited.rows, **given)
        with unit.warehouse.write() as con:
            append(con, "contrast_facts", rows.select(by_name(_STORED, require_all=False)), draft.id)
            audited.logits.hold(con, draft, rows.filter(fitting=False))

    return unit.stage(CONTROLS, build, config={"logits": audited.logits.key}, after=[audited.cohort])


def recall_stage(
    unit: Unit, audit: Audit, audited: ModelOnCohort, controls: Result, sequences: Result
) -> None:
    with unit.warehouse.glance() as con:
        # A model of an outcome has one AUROC and one set of baselines: its own.
        own = SQL.frame(con, "audit/model_auroc", model=audit.model).to_dicts()

    def build(draft: Draft) -> Recalled:
        rows = audited.task.query(_CONTRAST, controls=controls.id)
        n_run = audited.logits.ask(asked := rows.filter(fitting=False))
        answers, columns = _answers(audited, asked), ("pathway_id", "age_days", "is_case", "alarm")
        cases = audited.inferred(sequences).with_columns(is_case=True, alarm="correct")
        people = pl.concat(each.select(columns) for each in (cases, answers.filter(is_case=False)))
        rates = _by_subgroup("targets/rates", audit, audited, people=people)
        if audited.task.outputs:
            figures = own[0] if own else {}
        else:
            contrast = pl.concat([answers, rows.filter("fitting")], how="diagonal")
            figures = discrimination(contrast.sort("label", "sequence_id", "cut"), audit.min_pathways)
        unit.store(draft, target_score_facts=target_scores(rates, audit.min_pathways, figures))
        return Recalled(n_run)

    config = audit.model_dump(include={"age_bands", "min_pathways"}) | {"model": own}
    unit.stage(RECALL, build, config=config, after=[controls, sequences])


def subgroups_stage(unit: Unit, audit: Audit, audited: ModelOnCohort, sequences: Result) -> None:
    """The attrition of an audit on next visits, by what the dataset knows of its people."""

    def build(draft: Draft) -> None:
        selected = audited.cohort.details
        bound = {
            "people": audited.candidates.select("pathway_id", "age_days", "passed"),
            "inferred": audited.inferred(sequences),
            "cohort_step": selected.next_step - 1,
            "two_filters": audit.select == "correct" and selected.related is not None,
        }
        rows = _by_subgroup(
            "targets/attrition", audit, audited, cohort=audited.cohort.id, sequences=sequences.id, **bound
        )
        unit.store(draft, subgroup_facts=rows)

    config = audit.model_dump(include={"age_bands", "min_pathways"})
    unit.stage(SUBGROUPS, build, config=config, after=[audited.cohort, sequences])


def _by_subgroup(file: str, audit: Audit, audited: ModelOnCohort, **parameters: object) -> pl.DataFrame:
    parameters |= {"bands": age_bands(audit.age_bands), "min_pathways": audit.min_pathways}
    return audited.task.query(ANALYTICS.text(file, placed="targets/placed"), **parameters)


def _answers(audited: ModelOnCohort, contrast: pl.DataFrame) -> pl.DataFrame:
    """Each row's probability for its `label`, or else for the targets, and whether it would count as correct."""
    import torch

    from attendb.models.attention.capture import CaptureSettings, judge

    settings = CaptureSettings(audited.top_k, audited.stored.threshold, related=audited.related)
    targets, answers = audited.indices(audited.cohort.details.targets), []
    for rows, logits in audited.logits.read(contrast):
        outputs = [audited.indices([label]) if label else targets for label in rows["label"]]
        _, _, probability, _, alarm, _ = judge(audited.model, torch.from_numpy(logits), [*outputs], settings)
        answers.append(rows.with_columns(probability=probability.numpy(), alarm=alarm.numpy()))
    return pl.concat(answers)
