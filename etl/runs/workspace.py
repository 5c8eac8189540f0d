"""A study together with its warehouse and private files: what every step and command starts from."""

import hashlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from attendb.errors import InputError
from attendb.etl.pipeline.owner import check_owner
from attendb.etl.pipeline.study import Study
from attendb.etl.runs.files import HashCache
from attendb.etl.runs.results import Result, results_of
from attendb.etl.study.loading import load_study
from attendb.models.progress import Progress, silent
from attendb.schema.warehouse import Warehouse, owner_only


def _umask() -> int:
    with owner_only() as callers:
        return callers


@dataclass
class Workspace:
    path: Path
    study: Study
    warehouse: Warehouse
    progress: Progress = silent
    objects: Mapping[str, object] = field(default_factory=dict)
    """Models or modules that the caller built in Python, by their name in the study."""
    accept_drop: bool = False
    new_ledger: bool = False
    """The flags of `attendb run`."""
    umask: int = field(default_factory=_umask)
    """The caller's. A run narrows it for the warehouse's sake."""

    @classmethod
    def open(cls, path: str | os.PathLike[str], wait: float | None = None) -> Self:
        study = load_study(Path(path))
        warehouse = Warehouse(study.warehouse, study.memory_limit, study.wait if wait is None else wait)
        check_owner(Path(path).absolute(), warehouse)
        return cls(Path(path).absolute(), study, warehouse)

    def folder(self, *parts: str) -> Path:
        """A lasting private folder, such as ("models", fingerprint). Never name one after users' text."""
        folder = self.warehouse.folder
        for part in ("", *parts):
            folder /= part
            folder.mkdir(mode=0o700, exist_ok=True)
        return folder

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A private folder that goes when the block ends, or else at the start of the next run."""
        with tempfile.TemporaryDirectory(dir=self.folder("scratch")) as folder:
            yield Path(folder)

    @cached_property
    def hash_cache(self) -> HashCache:
        return HashCache(self.warehouse.folder / "hashes.json")

    def hashes(self, paths: Iterable[Path], key: str) -> dict[str, str]:
        """SHA-256 of the files that the study's `key` names, by path relative to the study."""
        return {self._relative(path): self.hash_cache.of(path, key) for path in paths}

    def describe(self, value: object) -> str:
        """Settings as canonical JSON. Paths are relative, so moving a study's folder outdates nothing."""

        def plain(item: object) -> object:
            if isinstance(item, Path):
                return self._relative(item)
            if isinstance(item, BaseModel):
                return item.model_dump()
            if is_dataclass(item) and not isinstance(item, type):
                return asdict(item)
            raise TypeError(f"{type(item).__name__} cannot be part of a fingerprint")

        return json.dumps(value, default=plain, sort_keys=True, ensure_ascii=False)

    def digest(self, *values: object) -> str:
        return hashlib.sha256(self.describe(values).encode()).hexdigest()

    def current(self, kind: str, name: str) -> dict[str, Result]:
        """The current results of a dataset, model, audit or ablation, by stage."""
        with self.warehouse.read() as con:
            found = {
                result.stage: result for result in results_of(con, kind, name) if result.state == "current"
            }
        if not found:
            raise InputError(f"The {kind} `{name}` has no result yet. Run `attendb run {self.path}` first.")
        return found

    def _relative(self, path: Path) -> str:
        return (
            path.relative_to(self.path.parent) if path.is_relative_to(self.path.parent) else path
        ).as_posix()
