"""A study's top-level keys, its warehouse and its private files: what every step starts from."""

import hashlib
import json
import tempfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, is_dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from attendb.errors import InputError
from attendb.etl.runs.files import Files, HashCache
from attendb.etl.runs.results import records_of
from attendb.etl.runs.stage import D, ResultOf, Stage
from attendb.etl.study.settings import Settings
from attendb.models.progress import Progress, silent
from attendb.schema.warehouse import Warehouse, owner_only

if TYPE_CHECKING:
    import polars as pl


def _umask() -> int:
    with owner_only() as callers:
        return callers


@dataclass
class Workspace:
    path: Path
    settings: Settings
    warehouse: Warehouse
    progress: Progress = silent
    objects: Mapping[str, object] = field(default_factory=dict)
    """Models or modules that the caller built in Python, by their name in the study."""
    accept_drop: bool = False
    new_ledger: bool = False
    """The flags of `attendb run`."""
    umask: int = field(default_factory=_umask)
    """The caller's. A run narrows it for the warehouse's sake."""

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

    def files(self, paths: Iterable[Path] | Mapping[str, Path], key: str) -> Files:
        """The files that the study's `key` names, by path relative to the study, or by their own keys in it."""
        named = paths if isinstance(paths, Mapping) else {self._relative(path): path for path in paths}

        def state(name: str) -> list[Any]:
            return self.hash_cache.state(named[name], f"{key}.{name}" if named is paths else key)

        states = {name: state(name) for name in named}
        return Files(
            {name: found[-1] for name, found in states.items()},
            lambda: next((named[name] for name in named if state(name) != states[name]), None),
        )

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

    def current(self, kind: str, name: str, stage: Stage[D]) -> ResultOf[D]:
        with self.warehouse.glance() as con:
            for record in records_of(con, kind, name):
                if (record.stage, record.state) == (stage.name, "current"):
                    return stage.read(record, record.details)
        raise InputError(f"The {kind} `{name}` has no result yet. Run `attendb run {self.path}` first.")

    def pending(
        self, wanted: "pl.DataFrame", table: str, inputs: Sequence[str], **maker: str
    ) -> "pl.DataFrame":
        """Those of `wanted` that `table` has no row for. A row is keyed by its `inputs`, and by what made it."""
        made = " AND ".join(["TRUE", *(f"{column} = ${column}" for column in maker)])
        stored = self.warehouse.frame(f"SELECT {', '.join(inputs)} FROM {table} WHERE {made}", **maker)
        return wanted.join(stored, inputs, "anti", nulls_equal=True, maintain_order="left")

    def _relative(self, path: Path) -> str:
        home = self.path.parent
        return (path.relative_to(home) if path.is_relative_to(home) else path).as_posix()
