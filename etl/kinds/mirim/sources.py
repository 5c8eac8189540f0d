"""What a trained mi-RIM model depends on, apart from its documents."""

from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from attendb.errors import StudyError
from attendb.etl.kinds.mirim.settings import HAVE_DEFAULTS, MirimSettings, Module
from attendb.etl.runs import Unit
from attendb.etl.runs.files import Files
from attendb.etl.study.base import suggest
from attendb.etl.tables.files import find_files
from attendb.etl.tasks import TextLabel
from attendb.etl.texts.settings import TextDataset
from attendb.models.user_code import source_files

# These say where the documents come from, not what they mean: changing one brings new data.
_DATA_KEYS = {"path", "train", "dev", "test", "sheet", "bad_rows", "annotations"}
_FIRST_DEFAULTS = {"warmup_epochs": 0, "module_dropout": 0.0}
"""Those that have changed since the releases which did not record what was typed."""


def module_files(unit: Unit, modules: Iterable[Module]) -> Files:
    """The files that decide what the modules read."""
    files: list[Path] = []
    for module in modules:
        if module.kind == "gazetteer":
            files += [path for own in (module, *module.also) for path in (own.path, own.synonyms) if path]
        elif module.kind == "encoder" and Path(module.name).is_absolute():
            files += find_files(Path(module.name))
        elif module.kind == "custom":
            files += source_files(module.function)
    return unit.workspace.files(files, f"{unit.key}.modules")


def check_annotations(spec: MirimSettings, task: TextLabel) -> None:
    for column in spec.annotations.values():
        if column not in task.spec.annotations:
            raise StudyError(
                f"datasets.{task.name}.annotations does not name the column `{column}`, which a module reads. "
                + suggest(column, task.spec.annotations)
            )


def hub_commits(spec: MirimSettings) -> dict[str, str]:
    """The commit that each hub encoder would be loaded at. Without a network that is the cached one."""
    commits = {}
    for module in spec.modules.values():
        if module.kind == "encoder" and not Path(module.name).is_absolute():
            from huggingface_hub import hf_hub_download

            try:
                commits[module.name] = Path(hf_hub_download(module.name, "config.json")).parent.name
            except (OSError, ValueError):  # whatever needs the encoder reports it
                continue
    return commits


def _as_typed(module: Module, dataset: TextDataset) -> tuple[object, object]:
    """A module's default form leaves no mark, so that a stored model stands when the default changes."""
    if module.kind == "encoder":  # a Path is recorded relative to the study
        return "last layer" if module.last_layer else "encoder", Path(module.name)
    if module.kind == "custom":
        return "custom", Path(module.function)
    if module.kind == "column":
        return module, dataset.annotations[module.annotation]
    return module, "no clues" if module.kind == "gazetteer" and not module.clues else None


def training_settings(spec: MirimSettings, dataset: TextDataset, k: int) -> dict[str, Any]:
    config = spec.config(dataset.head, k)
    modules = [(name, *_as_typed(module, dataset)) for name, module in spec.modules.items()]  # in their order
    texts = dataset.model_dump(exclude=_DATA_KEYS, exclude_defaults=True)
    return asdict(config) | {"modules": modules, "split": spec.split, "dataset": spec.dataset, "texts": texts}


def same_request(
    spec: MirimSettings, now: dict[str, Any], then: dict[str, Any], typed: list[str] | None
) -> bool:
    """Whether two `training_settings`, as JSON, differ only in defaults of ours and in editable lists.

    `typed` are the keys that the study had `then`.
    """
    if typed is None:
        typed = [key for key, value in then.items() if value != _FIRST_DEFAULTS.get(key)]
    ours = HAVE_DEFAULTS - spec.model_fields_set - set(typed)
    editable = {name for name, module in spec.lists.items() if module.editable}

    def request(settings: dict[str, Any]) -> dict[str, Any]:
        modules = [
            (name, None if name in editable and "path" in section else section, source)
            for name, section, source in settings["modules"]
        ]
        return {key: value for key, value in settings.items() if key not in ours} | {"modules": modules}

    return request(now) == request(then)
