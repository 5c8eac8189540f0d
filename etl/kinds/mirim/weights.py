"""The stage that trains one mi-RIM, or finds that a stored one still stands."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.errors import InputError
from attendb.etl.kinds.checkpoints import Checkpoint, claim_folder, give_up, weights_in
from attendb.etl.kinds.mirim.corpus import Corpus, refuse_overlong
from attendb.etl.kinds.mirim.settings import FIRST, WHOLE, MirimSettings, Variant
from attendb.etl.kinds.mirim.sources import module_files, same_request, training_settings
from attendb.etl.runs import Draft, ResultOf, Stage, TrainingRequest, Unit, Workspace
from attendb.models.files import read_json, write_json
from attendb.models.mirim.config import MirimConfig

if TYPE_CHECKING:
    from attendb.models.mirim.knowledge import StandIns
    from attendb.models.mirim.modules import Runtime
    from attendb.models.mirim.network import Mirim

ALMOST_NEVER = 0.01
"""A module that is active on a smaller share of the dev tokens gets a warning."""
NETWORK = 3
"""Raise it when a training comes to read its input differently, so that none resumes from the earlier kind."""


@dataclass(frozen=True)
class Trained(Checkpoint):
    settings: str
    documents: str
    """Hashes of what it was trained with, and on."""
    tokenizer: str
    whole_words: bool = False
    """As for `tokenize`."""
    typed: list[str] | None = None
    """The keys that its section had."""

    def load(self, workspace: Workspace, cached: bool = True) -> "Mirim":
        from attendb.models.mirim.network import load_mirim

        return load_mirim(self.folder(workspace), _runtime(workspace, cached))

    def stand_ins(self, model: "Mirim", corpus: Corpus) -> "StandIns":
        from attendb.models.mirim.knowledge import kept_stand_ins

        folder = self.folder(corpus.task.workspace)
        return kept_stand_ins(model, folder, partial(corpus.sample, self.whole_words))


def _runtime(workspace: Workspace, cached: bool = True) -> "Runtime":
    """With `cached`, encoder vectors are kept on disk."""
    from attendb.models.device import pick_device
    from attendb.models.mirim.modules import Runtime

    device = pick_device(workspace.settings.device)
    return Runtime(device, workspace.folder("vectors"), workspace.progress) if cached else Runtime(device)


@dataclass(frozen=True)
class Training:
    """Of one variant, at one k. Any other than the first learns from the documents of the `first`."""

    unit: Unit
    corpus: Corpus
    commits: Mapping[str, str]
    k: int
    variant: Variant = FIRST
    first: Trained | None = None

    @property
    def spec(self) -> MirimSettings:
        return self.corpus.spec.only(self.variant)

    @property
    def seed(self) -> int:
        return (self.corpus.spec.seeds or [self.unit.settings.seed])[self.variant.replicate]

    @property
    def active(self) -> int:
        return min(self.k, len(self.spec.modules))

    @property
    def stage(self) -> Stage[Trained]:
        kind, module, n_train, replicate = self.variant
        kind = "" if kind == WHOLE else " " + kind.removeprefix("trained ")
        words = [module, f"n={n_train}" if n_train else None, f"seed={self.seed}" if replicate else None]
        return Stage(" ".join([f"train k={self.k}{kind}", *filter(None, words)]), Trained, trains=True)

    def weights(self) -> tuple[ResultOf[Trained], bool]:
        """The result, and whether a list has changed since it was trained."""
        unit, workspace, task = self.unit, self.unit.workspace, self.corpus.task
        files = module_files(unit, self.spec.modules.values())
        settings = json.loads(workspace.describe(training_settings(self.spec, task.spec, self.active)))
        if self.variant.n_train:
            settings["n_train"] = self.variant.n_train
        if self.seed != unit.settings.seed:
            settings["seed"] = self.seed
        described = list(self._described(settings, files.hashes))
        digest = workspace.digest(settings, files.hashes, unit.settings.seed)
        # A model that stands is found under the settings and files that it was trained with.
        standing = ((then, hashes) for old, then, hashes in described if self._usable(old))
        then, hashes = next(standing, (settings, files.hashes))
        result = unit.stage(
            self.stage,
            partial(self._train, digest, [old for old, *_ in described]),
            config=then,
            files=replace(files, hashes=hashes),
            request=TrainingRequest(task.dataset.fingerprint),
            usable=self._usable,
        )
        return result, (then["modules"], hashes) != (settings["modules"], files.hashes)

    def _described(
        self, settings: dict[str, Any], hashes: Mapping[str, str]
    ) -> Iterator[tuple[Trained, Any, Any]]:
        """The stored models that the section still describes, each with its settings and its files' hashes."""
        unit, modules = self.unit, self.spec.modules.values()
        fixed = [module for module in modules if not getattr(module, "editable", False)]
        unchanged = module_files(unit, fixed).hashes
        query = "SELECT config, inputs FROM result_facts WHERE result_id = $id AND seed = $seed"
        for old in unit.earlier(self.stage):
            for row in unit.warehouse.frame(query, id=old.id, seed=unit.settings.seed).rows():
                then, files = map(json.loads, row)
                files.pop("dataset", None)
                same = unchanged.items() <= files.items() if len(fixed) < len(modules) else files == hashes
                if same and same_request(self.spec, settings, then, old.details.typed):
                    yield old.details, then, files

    @property
    def _documents(self) -> str:
        return self.first.documents if self.first else self.corpus.training_digest

    def _usable(self, old: Trained) -> bool:
        follows = self.first or self.corpus.spec.retrain is True
        return not self._fault(old) and (not follows or old.documents == self._documents)

    def _fault(self, trained: Trained) -> str | None:
        """Why stored weights cannot be used, if they cannot."""
        folder, commits = trained.folder(self.unit.workspace), dict(self.commits)
        if weights_in(self.unit.workspace, folder) != trained.weights_hash:
            return f"its files in {folder} are damaged or lost"
        known = read_json(folder / "encoders.json", {})
        if commits.keys() - known.keys():  # weights that name no commit are held to the first that is seen
            write_json(folder / "encoders.json", commits | known)
        moved = [name for name, commit in commits.items() if known.get(name, commit) != commit]
        return f"its encoder {moved[0]} has moved on from the commit {known[moved[0]]}" if moved else None

    def _config(self) -> MirimConfig:
        """A further model is built like the first, which may have been trained under other defaults."""
        config = self.spec.config(self.corpus.task.spec.head, self.active)
        like = self.first.load(self.unit.workspace).config if self.first else config
        kinds = {module.name: module.kind for module in like.modules}
        return replace(
            like, k=config.k, modules=tuple(replace(m, kind=kinds[m.name]) for m in config.modules)
        )

    def _train(self, settings: str, replaced: list[Trained], draft: Draft) -> Trained:
        from attendb.models.mirim.training import train_mirim

        unit, workspace, corpus, spec = self.unit, self.unit.workspace, self.corpus, self.spec
        for old in replaced:
            if fault := self._fault(old):
                give_up(unit, spec.retrain, fault)
                (old.folder(workspace) / "epochs.json").unlink(missing_ok=True)
        # The name depends on its causes alone, so a training that was interrupted, or undone, is found again.
        name = workspace.digest(settings, self._documents, self.commits, unit.forced, NETWORK)[:32]
        folder = claim_folder(unit, draft, name, *(() if self.first else (spec.dataset, spec.split)))
        if not weights_in(workspace, folder, "epochs.json"):
            size, config = self.variant.n_train, self._config()
            refuse_overlong(corpus.texts(corpus.rows.filter(split="train")), corpus.task.name)
            train, dev = corpus.documents("train", size), corpus.documents("dev")
            try:
                train_mirim(train, dev, config, self.seed, folder, _runtime(workspace))
            except InputError as error:
                if not size:
                    raise
                raise InputError(f"{unit.key}.curve: {size} documents are too few. {error}") from None
        write_json(folder / "encoders.json", self.commits)
        if not self.first:
            self._record(draft, read_json(folder / "epochs.json", []))
        tokenizer, typed = corpus.task.dataset.details.tokenizer, sorted(spec.model_fields_set)
        return Trained(name, weights_in(workspace, folder), settings, self._documents, tokenizer, True, typed)

    def _record(self, draft: Draft, epochs: list[dict[str, Any]]) -> None:
        rows = pl.DataFrame(epochs).unpivot(["loss", "dev_f1"], index="epoch", variable_name="metric")
        self.unit.store(draft, epoch_facts=rows.with_columns(k=self.k, phase=pl.lit("train")))
        kept = max(reversed(epochs), key=lambda epoch: epoch["dev_f1"])
        for (name, module), share in zip(self.spec.modules.items(), kept["activity"], strict=True):
            if share < ALMOST_NEVER and module.kind != "control":
                message = (
                    f"Module `{name}` is almost never active at k = {self.k} ({share:.1%} of the dev tokens), so its "
                    "ablation figures rest on few cases. Check that its source suits the texts, or raise k."
                )
                draft.caution(Topic.IDLE_MODULE, message, f"{name}, k={self.k}")
        for name in self.spec.lists if self.k == self.spec.ks[0] else ():
            if not any(any(document.hits[name]) for document in self.corpus.documents("train")):
                message = f"Gazetteer `{name}` matches nothing in the training texts. Check its `format` and `case`."
                draft.caution(Topic.UNMATCHED_GAZETTEER, message, name)
