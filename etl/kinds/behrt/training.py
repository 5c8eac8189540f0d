"""Training BEHRT on a dataset of visits."""

import logging
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.errors import InputError
from attendb.etl.kinds.behrt.scoring import score_stage
from attendb.etl.kinds.behrt.settings import BehrtSettings
from attendb.etl.kinds.checkpoints import Checkpoint, claim_folder, give_up, weights_in
from attendb.etl.kinds.kind import AttentionKind, StoredModel
from attendb.etl.runs.queries import SQL
from attendb.etl.runs.stage import Draft, Result, ResultOf, Stage
from attendb.etl.runs.unit import Unit
from attendb.etl.tasks.labels import Labels
from attendb.etl.tasks.next_visit import NextVisit
from attendb.etl.tasks.splits import Splits
from attendb.etl.visits.histories import Histories
from attendb.models.files import read_json
from attendb.models.history import MIN_HISTORY
from attendb.schema.queries import append

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel

ENOUGH_PATIENTS = 500  # a rule of thumb; the papers trained on millions


@dataclass(frozen=True)
class Trained(Checkpoint):
    dataset: str
    """The fingerprint of the load that it was trained on."""


TRAIN = Stage("train", Trained)  # it names no SQL, since no change of ours is cause to train a model again


def load_checkpoint(folder: Path, device: str) -> "AuditedModel":
    from attendb.models.behrt.checkpoint import load_behrt

    return load_behrt(folder, device)


def stored_behrt(unit: Unit, found: Checkpoint) -> StoredModel:
    load = partial(load_checkpoint, found.folder(unit.workspace), unit.settings.device)
    return StoredModel(found.weights_hash, load, Labels(unit.key))


def _intact(unit: Unit, trained: Trained) -> bool:
    return (
        weights_in(unit.workspace, trained.folder(unit.workspace), "vocabulary.json") == trained.weights_hash
    )


class BehrtModel(BehrtSettings, AttentionKind):
    """A next-visit model, trained on a dataset of visits. Unset hyper-parameters come from the preset."""

    reads = "visits"

    def weights(self, unit: Unit, task: NextVisit) -> StoredModel:
        return stored_behrt(unit, self._trained(unit, task).details)

    def build(self, unit: Unit, task: NextVisit) -> StoredModel:
        trained = self._trained(unit, task)
        if trained.details.dataset != task.dataset.fingerprint:
            message = (
                "%s: keeps its weights although the data was loaded anew; `retrain = true` would follow it"
            )
            logging.getLogger("attendb").info(message, unit.label)
        model = stored_behrt(unit, trained.details)
        return replace(model, splits=score_stage(unit, self, task.dataset, trained, model))

    def _trained(self, unit: Unit, task: NextVisit) -> ResultOf[Trained]:
        dataset = task.dataset
        config = {"kind": self.kind, "dataset": self.dataset, "codes": task.codes, "split": self.split}
        return unit.stage(
            TRAIN,
            partial(self._train, unit, dataset),
            config={**config, "behrt": self.config(), **self.model_dump(include={"seed"}, exclude_none=True)},
            asked=[self.model_dump(exclude={"retrain", "score_splits"}, exclude_unset=True), task.codes],
            # Only the data that it was last trained on counts, so switching `retrain` on does not by itself retrain.
            recorded={"dataset": dataset.fingerprint},
            usable=lambda old: (
                _intact(unit, old) and (self.retrain is not True or old.dataset == dataset.fingerprint)
            ),
        )

    def _histories(self, unit: Unit, dataset: Result, split: str) -> Histories:
        with unit.warehouse.read() as con:
            Splits(self.split).define(con, dataset.id, unit.settings.seed)
            return Histories(SQL.frame(con, "kinds/behrt/split_histories", split=split, dataset=dataset.id))

    def _train(self, unit: Unit, dataset: Result, draft: Draft) -> Trained:
        from attendb.models.behrt.training import LOG, is_trained, train_behrt

        workspace, config = unit.workspace, self.config()
        seed = unit.settings.seed if self.seed is None else self.seed
        train, dev = (self._histories(unit, dataset, split) for split in ("train", "dev"))
        usable = sum(len(history.visits) > MIN_HISTORY for history in train)
        if not usable:
            raise InputError(
                f"{unit.key}: none of the {len(train):,} training patients has {MIN_HISTORY + 1} visits, so there is "
                "no next visit to learn. Check the dataset's visit_id or date column, or bring longer histories."
            )
        # Named after the data too: an interrupted training resumes only on the data that it began with.
        name = workspace.digest(draft.fingerprint, dataset.fingerprint)[:16]
        for old in unit.earlier(TRAIN):
            folder = old.details.folder(workspace)
            if _intact(unit, old.details):
                name = folder.name if is_trained(folder, train, dev, config, seed) else name
            elif old.fingerprint == draft.fingerprint:
                give_up(unit, self.retrain, f"its files in {folder} are damaged or lost")
                (folder / LOG).unlink(missing_ok=True)
        folder = claim_folder(unit, draft, name, self.dataset, self.split)
        train_behrt(
            train,
            dev,
            config,
            seed=seed,
            folder=folder,
            device=unit.settings.device,
            progress=workspace.progress,
        )
        if usable < ENOUGH_PATIENTS:
            draft.caution(
                Topic.SMALL_TRAINING_SET,
                f"The dataset is too small to learn from: only {usable:,} training patients have {MIN_HISTORY + 1} "
                "or more visits. Treat every score and attention weight of this model as noise.",
            )
        if all(age is None for history in train for age in history.ages):
            draft.caution(
                Topic.NO_AGES, "The data has no ages, so every visit has the same unknown-age token."
            )
        epochs = pl.DataFrame(read_json(folder / LOG, {})["epochs"], infer_schema_length=None)
        rows = epochs.unpivot(index=["phase", "epoch"], variable_name="metric").drop_nulls()
        with unit.warehouse.write() as con:
            append(con, "epoch_facts", rows, draft.id)
        return Trained(name, weights_in(workspace, folder), dataset.fingerprint)
