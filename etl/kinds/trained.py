"""What the models of patients that attendb trains itself have in common."""

import logging
from abc import abstractmethod
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import Field

from attendb.etl.kinds.checkpoints import Checkpoint
from attendb.etl.kinds.kind import AskableKind
from attendb.etl.predictions.abilities import CanBeAsked
from attendb.etl.predictions.step import predict_and_score
from attendb.etl.runs import ResultOf, Stage, Unit
from attendb.etl.study.base import Retrain, Split
from attendb.etl.tasks import Task
from attendb.etl.tasks.splits.training import trained_splits


@dataclass(frozen=True)
class Trained(Checkpoint):
    dataset: str
    """The fingerprint of the load, or of the labels, that it was trained on."""


TRAIN = Stage("train", Trained, trains=True)


class TrainedHere(AskableKind):
    split: Split = Split()
    """Shares of the patients."""
    retrain: Retrain = False
    """Whether new data trains the model again. A changed setting always does. With `false` a run stops once most
    of the training patients are gone; `"never"` keeps the model even then."""
    score_splits: list[Literal["train", "dev", "test"]] = Field(default=["dev", "test"])
    """The splits to report in `model_scores`; ["dev"] while choosing settings."""

    @abstractmethod
    def _trained(self, unit: Unit, task: Task) -> tuple[ResultOf[Trained], CanBeAsked]:
        """Run the stage TRAIN."""

    def weights(self, unit: Unit, task: Task) -> CanBeAsked:
        return self._trained(unit, task)[1]

    def build(self, unit: Unit, task: Task) -> CanBeAsked:
        """It is scored on the present patients, in the splits that it was trained with."""
        trained, model = self._trained(unit, task)
        if trained.details.dataset != task.parents[-1].fingerprint:
            message = "%s: keeps its weights although the data is new. `retrain = true` would train it again"
            logging.getLogger("attendb").info(message, unit.label)
        folder = trained.details.checkpoint
        splits = trained_splits(unit, trained, folder, task.dataset, self.split, self.retrain)
        return predict_and_score(unit, task, replace(model, splits=splits), self.score_splits)
