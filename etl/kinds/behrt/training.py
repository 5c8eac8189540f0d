"""Training BEHRT on a dataset of visits."""

from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.etl.kinds.behrt.examples import labels, next_visits
from attendb.etl.kinds.behrt.settings import BehrtSettings
from attendb.etl.kinds.checkpoints import Checkpoint, claim_folder, give_up, weights_in
from attendb.etl.kinds.kind import AttentionKind
from attendb.etl.kinds.trained import TRAIN, Trained
from attendb.etl.predictions.abilities import ShowsAttention
from attendb.etl.runs import Draft, ResultOf, TrainingRequest, Unit
from attendb.etl.tasks import Labels, Outcome, PatientTask, Splits, Task
from attendb.models.files import read_json

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel


def stored_behrt(unit: Unit, found: Checkpoint) -> ShowsAttention:
    def load() -> "AuditedModel":
        from attendb.models.behrt.checkpoint import load_behrt

        return load_behrt(found.folder(unit.workspace), unit.settings.device)

    return ShowsAttention(found.weights_hash, load, Labels(unit.key))


def _intact(unit: Unit, trained: Trained) -> bool:
    folder = trained.folder(unit.workspace)
    return weights_in(unit.workspace, folder, "vocabulary.json") == trained.weights_hash


class BehrtModel(BehrtSettings, AttentionKind):
    """A model of the next visit or of an outcome, trained here. Unset hyper-parameters come from the preset."""

    reads = "visits"

    def _trained(self, unit: Unit, task: Task) -> tuple[ResultOf[Trained], ShowsAttention]:
        assert isinstance(task, PatientTask)
        data = task.parents[-1]
        config = self.model_dump(include={"kind", "dataset", "seed", "outcome"}, exclude_none=True)
        config |= {"codes": task.codes, "split": self.split, "behrt": self.config()}
        given = self.model_dump(exclude={"retrain", "score_splits", "threshold"}, exclude_unset=True)
        typed: list[object] = [given, task.codes]
        if task.spec.other_kinds:
            config["events"] = task.spec.events
            typed.append(task.spec.events)
        trained = unit.stage(
            TRAIN,
            partial(self._train, unit, task),
            config=config,
            request=TrainingRequest(data.fingerprint, typed, config | {"behrt": self.in_first_format()}),
            # Only the data that it was last trained on counts, so switching `retrain` on does not by itself retrain.
            usable=lambda old: (
                _intact(unit, old) and (self.retrain is not True or old.dataset == data.fingerprint)
            ),
        )
        return trained, stored_behrt(unit, trained.details)

    def _train(self, unit: Unit, task: PatientTask, draft: Draft) -> Trained:
        from attendb.models.behrt.training import LOG, is_trained, train_behrt

        workspace, config, data, splits = unit.workspace, self.config(), task.parents[-1], Splits(self.split)
        seed = unit.settings.seed if self.seed is None else self.seed
        found = (
            labels(unit, draft, task, splits, config)
            if isinstance(task, Outcome)
            else next_visits(unit, draft, task, splits, config)
        )
        # Named after the data too: an interrupted training resumes only on the data that it began with.
        name = workspace.digest(draft.fingerprint, data.fingerprint)[:16]
        for old in unit.earlier(TRAIN):
            folder = old.details.folder(workspace)
            if _intact(unit, old.details):
                name = folder.name if is_trained(folder, found, config, seed) else name
            elif old.fingerprint == draft.fingerprint:
                give_up(unit, self.retrain, f"its files in {folder} are damaged or lost")
                (folder / LOG).unlink(missing_ok=True)
        folder = claim_folder(unit, draft, name, self.dataset, self.split, 1 if self.outcome else 2)
        train_behrt(
            found, config, seed=seed, folder=folder, device=unit.settings.device, progress=workspace.progress
        )
        log = read_json(folder / LOG, {})
        if log["cut_short"]:
            draft.caution(
                Topic.CUT_SHORT,
                f"Training stopped at its limit, epoch {log['epochs'][-1]['epoch']}, while the model was still "
                "improving on dev. A higher `epochs` may give a better model.",
            )
        epochs = pl.DataFrame(log["epochs"], infer_schema_length=None)
        rows = epochs.unpivot(index=["phase", "epoch"], variable_name="metric").drop_nulls()
        unit.store(draft, epoch_facts=rows)
        return Trained(name, weights_in(workspace, folder), data.fingerprint)
