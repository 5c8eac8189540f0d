"""The stages of an audit that need the model."""

from dataclasses import dataclass

from attendb.errors import StudyError
from attendb.etl.audit import text_cohort, visit_cohort
from attendb.etl.audit.inference import inference_stage
from attendb.etl.audit.subject import Cohort, Subject
from attendb.etl.runs.plan import MODEL_STEPS, step_module
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.study.audits import Audit
from attendb.etl.study.visits import VisitsDataset


@dataclass(frozen=True)
class Inferred:
    subject: Subject
    cohort: Cohort
    sequences: Result
    """The result that lists the audit's sequences."""


def infer(unit: Unit, audit: Audit, model: str, dataset: str) -> Inferred:
    """Select the cohort and run the model on it."""
    kind = unit.study.models[model].kind
    if audit.unit and kind != "transformers":
        raise StudyError(f"{unit.key}.unit applies to a transformers model, not to a {kind} one. Remove it.")
    subject: Subject = step_module(MODEL_STEPS[kind]).subject(unit.workspace, model, audit)
    source = visit_cohort if isinstance(unit.study.datasets[dataset], VisitsDataset) else text_cohort
    cohort: Cohort = source.cohort(unit, audit, subject, dataset)
    return Inferred(subject, cohort, inference_stage(unit, audit, subject, cohort, dataset))
