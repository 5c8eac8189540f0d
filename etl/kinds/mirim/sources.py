"""What a trained mi-RIM model depends on, apart from its documents."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from attendb.etl.kinds.mirim.settings import CustomModule, EncoderModule, GazetteerModule, MirimSettings
from attendb.etl.tables.files import find_files
from attendb.etl.texts.settings import TextDataset
from attendb.models.user_code import source_files

# These say where the documents come from, not what they mean: changing one brings new data.
_DATA_KEYS = {"path", "train", "dev", "test", "sheet", "bad_rows"}


def module_files(spec: MirimSettings) -> list[Path]:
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
            files += source_files(module.function)
    return files


def hub_commits(spec: MirimSettings) -> dict[str, str]:
    """The commit that each hub encoder would be loaded at. Without a network that is the cached one."""
    commits = {}
    for module in spec.modules.values():
        if isinstance(module, EncoderModule) and not Path(module.name).is_absolute():
            from huggingface_hub import hf_hub_download

            try:
                commits[module.name] = Path(hf_hub_download(module.name, "config.json")).parent.name
            except (OSError, ValueError):  # whatever needs the encoder reports it
                continue
    return commits


def training_settings(
    spec: MirimSettings, dataset: TextDataset, k: int
) -> tuple[dict[str, Any], dict[str, Any]]:
    """All of them, and those that the user typed."""
    config = spec.config(dataset.head, k)
    # A list keeps the modules' order, and a Path is recorded relative to the study.
    modules = [
        (module.name, module.kind, Path(module.source))
        if module.source
        else (module.name, spec.modules[module.name], None)
        for module in config.modules
    ]
    texts = dataset.model_dump(exclude=_DATA_KEYS, exclude_defaults=True)
    settings = asdict(config) | {
        "modules": modules,
        "split": spec.split,
        "dataset": spec.dataset,
        "texts": texts,
    }
    typed = {key: value for key, value in settings.items() if key in {*spec.model_fields_set, "k", "texts"}}
    listed = [
        (name, source or module.model_dump(exclude_unset=True))
        for (name, _, source), module in zip(modules, spec.modules.values(), strict=True)
    ]
    return settings, typed | {"modules": listed}
