"""The baseline on counts of codes, as a model of its own."""

from typing import Literal

from attendb.errors import InputError
from attendb.etl.kinds.checkpoints import claim_folder, give_up, weights_in
from attendb.etl.kinds.kind import MayPredictOutcome
from attendb.etl.kinds.trained import TRAIN, Trained, TrainedHere
from attendb.etl.predictions.abilities import CanBeAsked
from attendb.etl.predictions.baselines import FEWEST_FITTED, enough, fit_code_counts, with_folds
from attendb.etl.runs import Draft, ResultOf, TrainingRequest, Unit
from attendb.etl.tasks import Labels, Outcome, Splits, Task
from attendb.models.abilities import Askable


class LogisticModel(MayPredictOutcome, TrainedHere):
    """A logistic regression of an outcome on age, sex and how often each code occurs, trained here."""

    reads = "visits"
    lacks = "a regression has no attention or modules"
    outcome: str
    """The outcome that it predicts."""
    kind: Literal["logistic"]
    """Chooses this kind of model."""
    dataset: str
    """The dataset of visits to train on."""

    def _trained(self, unit: Unit, task: Task) -> tuple[ResultOf[Trained], CanBeAsked]:
        assert isinstance(task, Outcome)
        workspace, labels = unit.workspace, task.loaded.fingerprint

        def intact(old: Trained) -> bool:
            return weights_in(workspace, old.folder(workspace)) == old.weights_hash

        def train(draft: Draft) -> Trained:
            for old in unit.earlier(TRAIN, lambda old: not intact(old)):
                folder = old.details.folder(workspace)
                give_up(unit, self.retrain, f"its files in {folder} are damaged or lost")
            rows = task.label_rows(Splits(self.split)).filter(split="train")
            if not enough(rows):
                raise InputError(
                    f"{unit.key}: it needs {FEWEST_FITTED} true and {FEWEST_FITTED} false labels to train on, and has "
                    f"{rows['label'].sum():,} true ones among {len(rows):,}. Bring more labels, or check `splits`."
                )
            name = workspace.digest(draft.fingerprint, labels)[:16]
            folder = claim_folder(unit, draft, name, self.dataset, self.split, 1)
            fit_code_counts(task, with_folds(rows), [-1])[0].save(folder)
            return Trained(name, weights_in(workspace, folder), labels)

        def load() -> Askable:
            from attendb.models.logistic import Logistic

            return Logistic.load(trained.details.folder(workspace))

        trained = unit.stage(
            TRAIN,
            train,
            config=self.model_dump(include={"kind", "dataset", "outcome", "split"})
            | task.spec.model_dump(include={"codes", "events"}),
            request=TrainingRequest(labels),
            usable=lambda old: intact(old) and (self.retrain is not True or old.dataset == labels),
        )
        return trained, CanBeAsked(trained.details.weights_hash, load, Labels(unit.key))
