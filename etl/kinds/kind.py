"""What a kind of model is: a section of the study that can bring its model up to date."""

from abc import abstractmethod
from typing import ClassVar, Literal, Self

from pydantic import Field, model_validator

from attendb.etl.predictions.abilities import CanBeAsked
from attendb.etl.predictions.step import predict_and_score
from attendb.etl.runs import Unit
from attendb.etl.study.base import Section
from attendb.etl.tasks import Task

Analysis = Literal["audits", "effects", "ablations"]


class Kind(Section):
    reads: ClassVar[str | None] = None
    """`visits` or `text`, unless either will do."""
    analyses: ClassVar[tuple[Analysis, ...]] = ()
    """Those that it can support."""
    lacks: ClassVar[str] = "only a mi-RIM model has modules to ablate"
    """Why it cannot support the others."""


class AskableKind(Kind):
    analyses: ClassVar[tuple[Analysis, ...]] = ("effects",)

    @abstractmethod
    def weights(self, unit: Unit, task: Task) -> CanBeAsked:
        """Run only the stage that trains or finds them."""

    def build(self, unit: Unit, task: Task) -> CanBeAsked:
        """Run its stages, and return what its analyses are given."""
        model = self.weights(unit, task)
        return predict_and_score(unit, task, model) if task.name else model


class AttentionKind(AskableKind):
    analyses = ("audits", "effects")


class MayPredictOutcome(Section):
    outcome: str | None = None
    """The outcome that it predicts, in place of the next visit. Its one label is named after that."""
    threshold: float | None = Field(default=None, gt=0, lt=1)
    """For an outcome: the probability from which the model counts as saying yes. Default: the share of true labels,
    to one digit, in the first run with these weights."""

    @model_validator(mode="after")
    def _threshold_needs_an_outcome(self) -> Self:
        if self.threshold and not self.outcome:
            raise ValueError("`threshold` applies to a model of an outcome; add `outcome`, or remove it")
        return self
