"""Train one mi-RIM model for each k, score it, and predict with it."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path

import polars as pl

from attendb.errors import InputError
from attendb.etl.kinds.mirim.features import Features
from attendb.etl.kinds.mirim.prediction import answer_table
from attendb.etl.kinds.mirim.settings import MirimModel
from attendb.etl.kinds.mirim.trained import (
    load_model,
    model_folder,
    module_files,
    score_stage,
    settings,
    settings_digest,
    text_dataset,
    train_stage,
)
from attendb.etl.runs.files import file_hash, read_json
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.runs.workspace import Workspace
from attendb.etl.tasks.splits import keep_splits, keeps_splits
from attendb.etl.texts.new_texts import read_new_texts
from attendb.etl.texts.step import split_documents, stored_documents
from attendb.etl.texts.tokens import Tokenizer
from attendb.models.mirim.document import Document
from attendb.schema.queries import append

ALMOST_NEVER = 0.01
"""A module that is active on a smaller share of the dev tokens gets a warning."""
BATCH = 500
"""Documents run at a time. In an ablation they commit together, so this is the most that a crash loses."""


@dataclass
class _Corpus:
    """The dataset as the modules read it. Each split is prepared when first needed, and once for all k."""

    workspace: Workspace
    spec: MirimModel
    dataset: Result
    scores: Result | None = None
    """A stored model's result, by which documents keep their splits."""

    def __post_init__(self) -> None:
        self._prepared: dict[str, list[Document]] = {}

    @cached_property
    def features(self) -> Features:
        return Features.of(self.spec)

    @cached_property
    def rows(self) -> pl.DataFrame:
        return split_documents(self.workspace, self.dataset, self.spec.split, self.scores)

    @cached_property
    def training_digest(self) -> str:
        seen = self.rows.filter(pl.col("split") != "test")
        return self.workspace.digest(seen.select("split", "content").rows())

    def __getitem__(self, split: str) -> list[Document]:
        if split not in self._prepared:
            stored = stored_documents(self.workspace, self.dataset, self.rows.filter(split=split))
            self._prepared[split] = [self.features(document) for document in stored]
        return self._prepared[split]


def build(unit: Unit, spec: MirimModel) -> None:
    workspace = unit.workspace
    dataset = workspace.current("dataset", spec.dataset)["load"]
    corpus = _Corpus(workspace, spec, dataset)
    inputs = workspace.hashes(module_files(spec), f"{unit.key}.modules")
    for k in spec.ks:
        trained = unit.stage(
            train_stage(k),
            partial(_train, unit, corpus, k),
            config=settings(workspace, spec, k),
            inputs=inputs,
            after=[dataset] if spec.retrain is True else [],
            recorded={"dataset": dataset.fingerprint},
            usable=lambda result: (model_folder(workspace, result) / "model.safetensors").is_file(),
        )
        unit.stage(
            score_stage(k),
            partial(_score, unit, corpus, k, trained),
            config=spec.score_splits,
            inputs={"weights": trained.details["weights_hash"]},
            after=[trained, dataset],
        )


def _train(unit: Unit, corpus: _Corpus, k: int, result: Result) -> None:
    from attendb.models.mirim.training import train_mirim

    workspace, spec = unit.workspace, corpus.spec
    digest = settings_digest(workspace, unit.name, spec, k)
    # The name depends on the settings and the documents alone, so an interrupted training is found again.
    folder = workspace.folder("models", workspace.digest(digest, corpus.training_digest)[:32])
    weights, log = folder / "model.safetensors", folder / "epochs.json"
    if not (log.is_file() and weights.is_file()):
        log.unlink(missing_ok=True)
        train_mirim(
            corpus["train"],
            corpus["dev"],
            spec.config(text_dataset(workspace, spec.dataset).task, k),
            seed=workspace.study.seed,
            folder=folder,
            cache=workspace.folder("vectors"),
            device=workspace.study.device,
            progress=workspace.progress,
        )
    epochs = read_json(log, [])
    rows = pl.DataFrame(epochs).unpivot(["loss", "dev_f1"], index="epoch", variable_name="metric")
    with unit.warehouse.write() as con:
        append(con, "epoch_facts", rows.with_columns(k=k, phase=pl.lit("train")), result.id)
    result.details |= {
        "checkpoint": folder.name,
        "weights_hash": file_hash(weights),
        "settings": digest,
        "documents": corpus.training_digest,
        "tokenizer": corpus.dataset.details["tokenizer"],
    }
    kept = max(reversed(epochs), key=lambda epoch: epoch["dev_f1"])
    result.cautions |= _cautions(corpus, k, kept["activity"])


def _cautions(corpus: _Corpus, k: int, activity: list[float]) -> dict[str, str]:
    cautions = {
        f"idle module {name}, k={k}": f"Module `{name}` is almost never active at k = {k} ({share:.1%} of the dev "
        "tokens), so its ablation figures rest on few cases. Check that its source suits the texts, or raise k."
        for name, share in zip(corpus.spec.modules, activity, strict=True)
        if share < ALMOST_NEVER
    }
    for name in corpus.features.gazetteers:
        if k == corpus.spec.ks[0] and not any(any(document.hits[name]) for document in corpus["train"]):
            cautions[f"unmatched gazetteer {name}"] = (
                f"Gazetteer `{name}` matches nothing in the training texts. Check its `format` and `case`."
            )
    return cautions


def _score(unit: Unit, corpus: _Corpus, k: int, trained: Result, result: Result) -> None:
    from attendb.models.mirim.inference import score_mirim

    keep_splits(unit, trained, corpus.dataset, corpus.spec.split, corpus.spec.retrain, result)
    if keeps_splits(result):
        corpus = replace(corpus, scores=result)
    model = load_model(unit.workspace, trained)
    scored = corpus.rows.filter(pl.col("split").is_in(corpus.spec.score_splits))
    scores = [
        {"k": k, "split": split, "metric": metric, "value": value}
        for split in dict.fromkeys(corpus.spec.score_splits)
        if corpus[split]
        for metric, value in {
            **score_mirim(model, corpus[split], unit.workspace.progress),
            "n_pathways": float(corpus.rows.filter(split=split)["pathway_id"].n_unique()),
        }.items()
    ]
    with unit.warehouse.write() as con:
        append(con, "score_facts", pl.DataFrame(scores), result.id)
        append(con, "scored_facts", scored.select("split", "pathway_id", "content"), result.id)
    labels = {document.label for split in corpus.spec.score_splits for document in corpus[split]}
    if labels - {None, *model.head.labels}:
        result.cautions[f"unseen labels, k={k}"] = (
            f"Some scored documents have a label that the model with k = {k} never saw in training, "
            "so it cannot get them right. Compare the splits' labels in the view `documents`."
        )
    if trained.details["documents"] != corpus.training_digest:
        result.cautions[f"earlier data, k={k}"] = (
            f"The model with k = {k} was trained on an earlier version of `{corpus.spec.dataset}`. "
            "To train it on the present documents, set retrain = true."
        )


def predict(workspace: Workspace, name: str, path: Path) -> pl.DataFrame:
    """The answers of each k for the texts in a file. Nothing of the texts is stored."""
    spec = workspace.study.models[name]
    assert isinstance(spec, MirimModel)
    texts = read_new_texts(path, text_dataset(workspace, spec.dataset))
    results = workspace.current("model", name)
    for k in spec.ks:
        found = results.get(train_stage(k))
        if found is None or found.details["settings"] != settings_digest(workspace, name, spec, k):
            raise InputError(
                f"The settings or module files of `{name}` have changed since it was trained. "
                f"Run `attendb run {workspace.path}` first."
            )

    from attendb.models.mirim.explanation import explain_mirim

    features, answers = Features.of(spec), []
    for trained in (results[train_stage(k)] for k in spec.ks):
        model = load_model(workspace, trained, cached=False)
        # New texts are never tokenized already.
        tokenizer: Tokenizer = "tweet" if trained.details["tokenizer"] == "tweet" else "abstract"
        for start in range(0, len(texts), BATCH):
            batch = texts[start : start + BATCH]
            documents = [features(replace(text, tokenizer=tokenizer)) for text in batch]
            answers.append(answer_table(explain_mirim(model, documents), batch, documents, model.config))
    return pl.concat(answers)
