"""Train the mi-RIM models of a section, score the first of each k, and predict with it."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.etl.kinds.kind import Kind
from attendb.etl.kinds.mirim.corpus import Corpus
from attendb.etl.kinds.mirim.edits import edit_hashes, keep_lists
from attendb.etl.kinds.mirim.settings import FIRST, MirimSettings, Variant
from attendb.etl.kinds.mirim.sources import check_annotations, hub_commits, module_files
from attendb.etl.kinds.mirim.weights import Trained, Training
from attendb.etl.runs import Draft, Result, ResultOf, Stage, Unit
from attendb.etl.tasks import Splits, TextLabel
from attendb.etl.tasks.splits.training import trained_splits
from attendb.etl.texts.gazetteer import Gazetteer
from attendb.etl.texts.reading import read_new_texts
from attendb.etl.texts.term_lists import load_gazetteer
from attendb.etl.texts.tokens import Tokenizer

BATCH = 500
"""Documents run at a time. In an ablation they commit together, so this is the most that a crash loses."""
_ASKED = {"document": int, "k": int, "row": int, "document_id": str, "text": str}

log = logging.getLogger("attendb")


@dataclass(frozen=True)
class StoredMirim:
    """What an ablation needs of the models of one k."""

    corpus: Corpus
    scores: Result
    trained: Mapping[Variant, ResultOf[Trained]]
    edits: Mapping[str, str]

    @property
    def first(self) -> Trained:
        return self.trained[FIRST].details


class MirimModel(MirimSettings, Kind):
    """Recurrent modules, one for each knowledge source, that compete for each token."""

    reads = "text"
    analyses = ("ablations",)
    lacks = "a mi-RIM model has modules and no attention; use [ablations]"

    def build(self, unit: Unit, task: TextLabel) -> dict[int, StoredMirim]:
        return {training.k: self._build(training) for training in self._trainings(unit, task)}

    def _trainings(self, unit: Unit, task: TextLabel) -> list[Training]:
        def lists() -> dict[str, Gazetteer]:
            return {name: load_gazetteer([module, *module.also]) for name, module in self.lists.items()}

        check_annotations(self, task)
        files, commits = module_files(unit, self.modules.values()), hub_commits(self)
        corpus = Corpus(task, self, cache(files.guard(lists)), Splits(self.split))
        return [Training(unit, corpus, commits, k) for k in self.ks]

    def _build(self, training: Training) -> StoredMirim:
        unit, k, dataset = training.unit, training.k, training.corpus.task.dataset
        first, edited = training.weights()
        edits, checkpoint = edit_hashes(unit, training.corpus, first.details), first.details.checkpoint
        splits = trained_splits(unit, first, checkpoint, dataset, self.split, self.retrain, f"splits k={k}")
        corpus = replace(training.corpus, splits=splits)
        scores = unit.stage(
            Stage(f"score k={k}", type(None), version=3),
            partial(self._score, training, corpus, first.details, edited),
            config=self.score_splits,
            inputs={"weights": first.details.weights_hash, **edits},
            after=[first, dataset, *splits.kept],
        )
        # The others learn from what the first did, so they compare fairly and share its held-out documents.
        known, trained = replace(corpus, known_only=True), {FIRST: first}
        if too_many := [size for size in self.curve if size >= len(known.train)]:
            log.warning("%s.curve: %s is skipped; there are no more training documents", unit.key, too_many)
        for variant in self.variants[1:]:
            if variant.n_train not in too_many:
                other = replace(training, corpus=known, variant=variant, first=first.details)
                trained[variant], _ = other.weights()
        return StoredMirim(corpus, scores, trained, edits)

    def _score(
        self, training: Training, corpus: Corpus, trained: Trained, edited: bool, draft: Draft
    ) -> None:
        from attendb.models.mirim.inference import evaluate

        unit, k = training.unit, training.k
        model, scores, labels = trained.load(unit.workspace), [], set()
        trained.stand_ins(model, corpus)
        if not edited:
            keep_lists(trained.folder(unit.workspace), corpus.lists())
        scored = corpus.rows.filter(pl.col("split").is_in(self.score_splits))
        for (split,), rows in scored.group_by("split", maintain_order=True):
            documents, pathways = corpus.documents(split, None, trained.whole_words), rows["pathway_id"]
            labels |= {document.label for document in documents}
            answered = pathways.filter([bool(model.head.gold(document)) for document in documents])
            found = evaluate(model, model.examples(documents))[0]
            found |= {"n_pathways": pathways.n_unique(), "n_answer_pathways": answered.n_unique()}
            scores += [{"k": k, "split": split, "metric": x, "value": float(n)} for x, n in found.items()]
        scored = scored.select("split", "pathway_id", "content")
        unit.store(draft, score_facts=pl.DataFrame(scores), scored_facts=scored)
        if labels - {None, *model.head.labels}:
            message = (
                f"Some scored documents have a label that the model with k = {k} never saw in training, "
                "so it cannot get them right. Compare the splits' labels in the view `documents`."
            )
            draft.caution(Topic.UNSEEN_LABELS, message, f"k={k}")
        # Kept splits differ from those of the training where a text is repeated, and fresh ones where ids are new.
        if trained.documents not in (corpus.training_digest, training.corpus.training_digest):
            message = (
                f"The model with k = {k} was trained on an earlier version of `{self.dataset}`. "
                "To train it on the present documents, set retrain = true."
            )
            draft.caution(Topic.EARLIER_DATA, message, f"k={k}")

    def predict(self, unit: Unit, task: TextLabel, path: Path) -> pl.DataFrame:
        """The answers of each k. A text without a span has a row without an answer. Nothing of the texts is stored."""
        texts, answers, unread = read_new_texts(path, task.spec, bool(self.annotations)), [], set()
        found = [(training, training.weights()[0].details) for training in self._trainings(unit, task)]

        from attendb.models.mirim.knowledge import REASONS, explain_mirim

        for training, trained in found:
            model = trained.load(unit.workspace, cached=False)
            stand_ins = trained.stand_ins(model, training.corpus)
            if not self.annotations:  # only texts with annotations are tokenized already
                plain: Tokenizer = "tweet" if trained.tokenizer == "tweet" else "abstract"
                texts = [replace(text, tokenizer=plain) for text in texts]
            for batch in (texts[start : start + BATCH] for start in range(0, len(texts), BATCH)):
                documents = training.corpus.read(batch, trained.whole_words)
                unread |= {text.row for text, own in zip(batch, documents, strict=True) if not own.tokens}
                rows = [(at, training.k, x.row, x.document_id or None, x.text) for at, x in enumerate(batch)]
                asked = pl.DataFrame(rows, _ASKED, orient="row")
                explained = explain_mirim(model, documents, stand_ins)
                answers.append(asked.join(explained, "document", "left", maintain_order="left_right"))
        if unread:
            log.warning("%s of %s inputs hold no token for the model to read", len(unread), len(texts))
        mention = pl.col("text").str.slice("start_char", pl.col("end_char") - pl.col("start_char"))
        own = ["mention", "start_char", "end_char"] if task.spec.head == "tagging" else ["probability"]
        table = pl.concat(answers).with_columns(mention=mention)
        return table.select("k", "row", "document_id", "label", *own, *REASONS)
