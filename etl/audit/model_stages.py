"""The stages of an audit that need the model."""

from attendb.etl.audit import visit_cohort
from attendb.etl.audit.inference import inference_stage
from attendb.etl.audit.subject import Subject
from attendb.etl.runs.plan import MODEL_STEPS, step_module
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.study.audits import Audit


def model_stages(unit: Unit, audit: Audit, model: str, dataset: str) -> Result:
    """Select the cohort and infer it. Returns the result that lists its sequences."""
    steps = step_module(MODEL_STEPS[unit.study.models[model].kind])
    subject: Subject = steps.subject(unit.workspace, model, audit)
    cohort = visit_cohort.cohort(unit, audit, subject, dataset)
    return inference_stage(unit, audit, subject, cohort, dataset)
