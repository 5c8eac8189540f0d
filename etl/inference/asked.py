"""A model with the cohort that it is asked about."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from attendb.errors import StudyError
from attendb.etl.kinds.kind import StoredModel
from attendb.etl.tasks.cohort import Cohort
from attendb.etl.tasks.task import Task

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel


@dataclass(frozen=True)
class ModelOnCohort:
    """The model is loaded only if a stage needs it, and then once."""

    key: str
    """The analysis's place in the study."""
    stored: StoredModel
    task: Task
    cohort: Cohort

    @cached_property
    def model(self) -> "AuditedModel":
        return self.stored.load()

    @cached_property
    def labels(self) -> Mapping[str, int]:
        labels, targets = (
            self.task.label_indices(self.model.labels, self.stored.labels),
            self.cohort.result.details.targets,
        )
        if not labels.keys() & targets:
            raise StudyError(
                f"{self.key}.targets: the model cannot predict {', '.join(targets)}, since it was not trained "
                "on them. Choose other targets, or train it on data that has these."
            )
        return labels

    def indices(self, names: Iterable[str]) -> list[int]:
        """The outputs for those of `names` that the model has."""
        return [self.labels[name] for name in names if name in self.labels]

    @property
    def related(self) -> list[int] | None:
        related = self.cohort.result.details.related
        return None if related is None else self.indices(related)
