"""What a trained mi-RIM model depends on, and where it is kept."""

from dataclasses import asdict
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from attendb.etl.kinds.mirim.settings import CustomModule, EncoderModule, GazetteerModule, MirimModel
from attendb.etl.runs.results import Result
from attendb.etl.runs.workspace import Workspace
from attendb.etl.tables.files import find_files
from attendb.etl.texts.settings import TextDataset

if TYPE_CHECKING:
    from attendb.models.mirim.network import Mirim

# These say where the documents come from, not what they mean: changing one brings new data.
_DATA_KEYS = {"path", "train", "dev", "test", "sheet", "bad_rows"}


def text_dataset(workspace: Workspace, name: str) -> TextDataset:
    dataset = workspace.study.datasets[name]
    assert isinstance(dataset, TextDataset)  # the study's validation saw to it
    return dataset


def train_stage(k: int) -> str:
    return f"train k={k}"


def score_stage(k: int) -> str:
    return f"score k={k}"


def load_model(workspace: Workspace, trained: Result, cached: bool = True) -> "Mirim":
    """With `cached`, encoder vectors are kept on disk."""
    from attendb.models.mirim.checkpoint import load_mirim

    cache = workspace.folder("vectors") if cached else None
    return load_mirim(model_folder(workspace, trained), workspace.study.device, cache)


def model_folder(workspace: Workspace, trained: Result) -> Path:
    return workspace.warehouse.folder / "models" / str(trained.details["checkpoint"])


def module_files(spec: MirimModel) -> list[Path]:
    """The files that decide what the modules read."""
    files: list[Path] = []
    for module in spec.modules.values():
        if isinstance(module, GazetteerModule):
            files += [
                path for terms in (module, *module.also) for path in (terms.path, terms.synonyms) if path
            ]
        elif isinstance(module, EncoderModule) and Path(module.name).is_absolute():
            files += find_files(Path(module.name))
        elif isinstance(module, CustomModule):
            files += _source_file(module.function.rpartition(":")[0])
    return files


def _source_file(place: str) -> list[Path]:
    if place.endswith(".py"):
        return [Path(place)]
    try:
        found = find_spec(place)
    except (ImportError, ValueError):  # training reports it, with the module's name
        return []
    return [Path(found.origin)] if found and found.origin and found.has_location else []


def settings(workspace: Workspace, spec: MirimModel, k: int) -> dict[str, Any]:
    """All that a model depends on, apart from its documents and the content of its modules' files."""
    dataset = text_dataset(workspace, spec.dataset)
    config = spec.config(dataset.task, k)
    # A list keeps the modules' order, and a Path is recorded relative to the study.
    modules = [
        (module.name, spec.modules[module.name], None)
        if not module.source
        else (module.name, module.kind, Path(module.source))
        for module in config.modules
    ]
    texts = dataset.model_dump(exclude=_DATA_KEYS, exclude_defaults=True)
    return asdict(config) | {"modules": modules, "split": spec.split, "dataset": spec.dataset, "texts": texts}


def settings_digest(workspace: Workspace, name: str, spec: MirimModel, k: int) -> str:
    inputs = workspace.hashes(module_files(spec), f"models.{name}.modules")
    return workspace.digest(settings(workspace, spec, k), inputs, workspace.study.seed)
