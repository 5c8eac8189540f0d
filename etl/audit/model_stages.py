"""The stages of an audit that need the model."""

from dataclasses import dataclass

from attendb.errors import StudyError
from attendb.etl.audit.inference import inference_stage
from attendb.etl.audit.settings import Audit
from attendb.etl.pipeline.plan import MODEL_STEPS, step_module
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.tasks import next_visit as visit_cohort
from attendb.etl.tasks import text_label as text_cohort
from attendb.etl.tasks.task import Cohort, Subject
from attendb.etl.visits.settings import VisitsDataset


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
