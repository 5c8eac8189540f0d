"""Train one mi-RIM model for each k, score it, and predict with it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.etl.kinds.checkpoints import Checkpoint, claim_folder, give_up, weights_in
from attendb.etl.kinds.kind import Kind
from attendb.etl.kinds.mirim.features import Features
from attendb.etl.kinds.mirim.prediction import answer_table
from attendb.etl.kinds.mirim.settings import MirimSettings
from attendb.etl.kinds.mirim.sources import hub_commits, module_files, training_settings
from attendb.etl.runs.stage import Draft, Result, ResultOf, Stage
from attendb.etl.runs.unit import Unit
from attendb.etl.runs.workspace import Workspace
from attendb.etl.tasks.splits import KEEPING_SQL, Scored, Splits, keep_splits
from attendb.etl.tasks.text_label import TextLabel
from attendb.etl.texts.new_texts import read_new_texts
from attendb.etl.texts.step import stored_documents
from attendb.etl.texts.tokens import Tokenizer
from attendb.models.files import read_json, write_json
from attendb.models.mirim.config import HeadKind
from attendb.models.mirim.document import Document
from attendb.schema.queries import append

if TYPE_CHECKING:
    from attendb.models.mirim.network import Mirim

ALMOST_NEVER = 0.01
"""A module that is active on a smaller share of the dev tokens gets a warning."""
BATCH = 500
"""Documents run at a time. In an ablation they commit together, so this is the most that a crash loses."""


@dataclass(frozen=True)
class Trained(Checkpoint):
    settings: str
    documents: str
    """Hashes of what it was trained with, and on."""
    tokenizer: str

    def load(self, workspace: Workspace, cached: bool = True) -> "Mirim":
        """With `cached`, encoder vectors are kept on disk."""
        from attendb.models.mirim.checkpoint import load_mirim

        return load_mirim(
            self.folder(workspace), workspace.settings.device, workspace.folder("vectors") if cached else None
        )


TRAIN = Stage("train", Trained)  # it names no SQL, since no change of ours is cause to train a model again
SCORE = Stage("score", Scored, ("etl/texts/stored_documents", *KEEPING_SQL))


@dataclass(frozen=True)
class StoredMirim:
    """What an ablation needs of a model, with its weights and splits by k."""

    dataset: str
    head: HeadKind
    features: Callable[[], Features]
    trained: Mapping[int, ResultOf[Trained]]
    splits: Mapping[int, Splits]


@dataclass
class _Corpus:
    """The dataset as the modules read it. Each split is prepared when first needed, and once for all k."""

    task: TextLabel
    features: Callable[[], Features]
    splits: Splits
    _prepared: dict[str, list[Document]] = field(default_factory=dict, init=False)

    @cached_property
    def rows(self) -> pl.DataFrame:
        return self.task.split_documents(self.splits)

    @cached_property
    def training_digest(self) -> str:
        return self.task.workspace.digest(
            self.rows.filter(pl.col("split").is_in(["train", "dev"])).select("split", "content").rows()
        )

    def __getitem__(self, split: str) -> list[Document]:
        if split not in self._prepared:
            stored = stored_documents(self.task.workspace, self.task.dataset, self.rows.filter(split=split))
            self._prepared[split] = list(map(self.features(), stored))
        return self._prepared[split]


class MirimModel(MirimSettings, Kind):
    """Recurrent modules, one for each knowledge source, that compete for each token."""

    reads = "text"
    analysed_in = "ablations"

    def build(self, unit: Unit, task: TextLabel) -> StoredMirim:
        corpus, trained = self._trained(unit, task)
        splits = {}
        for k, weights in trained.items():
            scores = unit.stage(
                replace(SCORE, name=f"score k={k}"),
                partial(self._score, unit, corpus, k, weights.details),
                config=self.score_splits,
                inputs={"weights": weights.details.weights_hash},
                after=[weights, task.dataset],
            )
            splits[k] = Splits.of(self.split, scores)
        return StoredMirim(self.dataset, task.spec.head, corpus.features, trained, splits)

    def predict(self, unit: Unit, task: TextLabel, path: Path) -> pl.DataFrame:
        """The answers of each k. Nothing of the texts is stored."""
        texts, answers = read_new_texts(path, task.spec), []
        corpus, trained = self._trained(unit, task)

        from attendb.models.mirim.explanation import explain_mirim

        for weights in trained.values():
            model = weights.details.load(unit.workspace, cached=False)
            # New texts are never tokenized already.
            tokenizer: Tokenizer = "tweet" if weights.details.tokenizer == "tweet" else "abstract"
            for start in range(0, len(texts), BATCH):
                batch = texts[start : start + BATCH]
                documents = [corpus.features()(replace(text, tokenizer=tokenizer)) for text in batch]
                answers.append(answer_table(explain_mirim(model, documents), batch, documents, model.config))
        return pl.concat(answers)

    def _trained(self, unit: Unit, task: TextLabel) -> tuple[_Corpus, dict[int, ResultOf[Trained]]]:
        workspace, dataset, commits = unit.workspace, task.dataset, hub_commits(self)
        files = workspace.files(module_files(self), f"{unit.key}.modules")
        corpus = _Corpus(task, cache(partial(files.guard(Features.of), self)), Splits(self.split))
        trained = {}
        for k in self.ks:
            settings, typed = training_settings(self, task.spec, k)
            digest = workspace.digest(settings, files.hashes, unit.settings.seed)
            trained[k] = unit.stage(
                replace(TRAIN, name=f"train k={k}"),
                partial(self._train, unit, corpus, k, digest, commits),
                config=settings,
                asked=typed,
                files=files,
                recorded={"dataset": dataset.fingerprint},
                usable=lambda old: (
                    not _fault(workspace, old, commits)
                    and (self.retrain is not True or old.documents == corpus.training_digest)
                ),
            )
        return corpus, trained

    def _train(
        self, unit: Unit, corpus: _Corpus, k: int, settings: str, commits: dict[str, str], draft: Draft
    ) -> Trained:
        from attendb.models.mirim.training import train_mirim

        workspace = unit.workspace
        # The name depends on its causes alone, so a training that was interrupted, or undone, is found again.
        name = workspace.digest(*filter(None, (settings, corpus.training_digest, commits, unit.forced)))[:32]
        for old in (result.details for result in unit.earlier(replace(TRAIN, name=f"train k={k}"))):
            if old.settings == settings and (fault := _fault(workspace, old, commits)):
                give_up(unit, self.retrain, fault)
                (old.folder(workspace) / "epochs.json").unlink(missing_ok=True)
            elif (old.settings, old.documents) == (settings, corpus.training_digest):
                name = old.checkpoint
        folder = claim_folder(unit, draft, name, self.dataset, self.split)
        if not weights_in(workspace, folder, "epochs.json"):
            train_mirim(
                corpus["train"],
                corpus["dev"],
                self.config(corpus.task.spec.head, k),
                seed=unit.settings.seed,
                folder=folder,
                cache=workspace.folder("vectors"),
                device=unit.settings.device,
                progress=workspace.progress,
            )
        write_json(folder / "encoders.json", commits)
        epochs = read_json(folder / "epochs.json", [])
        rows = pl.DataFrame(epochs).unpivot(["loss", "dev_f1"], index="epoch", variable_name="metric")
        with unit.warehouse.write() as con:
            append(con, "epoch_facts", rows.with_columns(k=k, phase=pl.lit("train")), draft.id)
        kept = max(reversed(epochs), key=lambda epoch: epoch["dev_f1"])
        for name, share in zip(self.modules, kept["activity"], strict=True):
            if share < ALMOST_NEVER:
                message = (
                    f"Module `{name}` is almost never active at k = {k} ({share:.1%} of the dev tokens), so its "
                    "ablation figures rest on few cases. Check that its source suits the texts, or raise k."
                )
                draft.caution(Topic.IDLE_MODULE, message, f"{name}, k={k}")
        for name in corpus.features().gazetteers:
            if k == self.ks[0] and not any(any(document.hits[name]) for document in corpus["train"]):
                message = f"Gazetteer `{name}` matches nothing in the training texts. Check its `format` and `case`."
                draft.caution(Topic.UNMATCHED_GAZETTEER, message, name)
        tokenizer = corpus.task.dataset.details.tokenizer
        return Trained(
            folder.name, weights_in(workspace, folder), settings, corpus.training_digest, tokenizer
        )

    def _score(self, unit: Unit, corpus: _Corpus, k: int, trained: Trained, draft: Draft) -> Scored:
        from attendb.models.mirim.inference import score_mirim

        if n_kept := keep_splits(
            unit, trained.checkpoint, corpus.task.dataset, self.split, self.retrain, draft
        ):
            corpus = replace(corpus, splits=Splits(self.split, (Result(draft.id, draft.fingerprint),)))
        model = trained.load(unit.workspace)
        scored = corpus.rows.filter(pl.col("split").is_in(self.score_splits))
        scores = [
            {"k": k, "split": split, "metric": metric, "value": value}
            for split in dict.fromkeys(self.score_splits)
            if corpus[split]
            for metric, value in {
                **score_mirim(model, corpus[split], unit.workspace.progress),
                "n_pathways": float(corpus.rows.filter(split=split)["pathway_id"].n_unique()),
            }.items()
        ]
        with unit.warehouse.write() as con:
            append(con, "score_facts", pl.DataFrame(scores), draft.id)
            append(con, "scored_facts", scored.select("split", "pathway_id", "content"), draft.id)
        if {document.label for split in self.score_splits for document in corpus[split]} - {
            None,
            *model.head.labels,
        }:
            message = (
                f"Some scored documents have a label that the model with k = {k} never saw in training, "
                "so it cannot get them right. Compare the splits' labels in the view `documents`."
            )
            draft.caution(Topic.UNSEEN_LABELS, message, f"k={k}")
        if trained.documents != corpus.training_digest:
            message = (
                f"The model with k = {k} was trained on an earlier version of `{self.dataset}`. "
                "To train it on the present documents, set retrain = true."
            )
            draft.caution(Topic.EARLIER_DATA, message, f"k={k}")
        return Scored(trained.weights_hash, n_kept)


def _fault(workspace: Workspace, trained: Trained, commits: dict[str, str]) -> str | None:
    """Why stored weights cannot be used, if they cannot."""
    folder = trained.folder(workspace)
    if weights_in(workspace, folder) != trained.weights_hash:
        return f"its files in {folder} are damaged or lost"
    known = read_json(folder / "encoders.json", {})
    if commits.keys() - known.keys():  # weights that name no commit are held to the first that is seen
        write_json(folder / "encoders.json", commits | known)
    moved = [name for name, commit in commits.items() if known.get(name, commit) != commit]
    return f"its encoder {moved[0]} has moved on from the commit {known[moved[0]]}" if moved else None
