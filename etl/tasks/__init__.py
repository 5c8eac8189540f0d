"""What a model is asked about a dataset: cohorts, splits, labels and scores."""

from attendb.etl.tasks.cases import Case, CaseFile
from attendb.etl.tasks.labels import Labels
from attendb.etl.tasks.next_visit.task import NextVisit
from attendb.etl.tasks.outcome.task import Outcome
from attendb.etl.tasks.patients.task import PatientTask
from attendb.etl.tasks.splits.shares import FROM_ELSEWHERE, Splits
from attendb.etl.tasks.task import Task
from attendb.etl.tasks.text.task import TextLabel

__all__ = [
    "FROM_ELSEWHERE", "Case", "CaseFile", "Labels", "NextVisit", "Outcome", "PatientTask", "Splits", "Task",
    "TextLabel",
]  # fmt: skip
