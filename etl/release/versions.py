"""The release folder: immutable versions, and `current`, which moves between them."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from filelock import FileLock, Timeout

from attendb.errors import StudyError, WarehouseBusyError
from attendb.etl.release.settings import Readers, Release
from attendb.etl.runs.files import file_hash
from attendb.models.files import read_json

MANIFEST = "manifest.json"
FOLDER_MODES: dict[Readers, int] = {"everyone": 0o755, "group": 0o750, "owner": 0o700}
Manifest = dict[str, Any]


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def read_manifest(version: Path) -> Manifest:
    """Empty unless `version` is a folder that attendb wrote."""
    found = read_json(version / MANIFEST, {}) if version.is_dir() else {}
    return found if isinstance(found, dict) and {"attendb", "digest", "files"} <= found.keys() else {}


def _as_written(version: Path) -> bool:
    """Whether all that `version` holds is attendb's, and unchanged."""
    files = read_manifest(version).get("files")
    return files is not None and all(
        path.name == MANIFEST or (path.name in files and file_hash(path) == files[path.name]["sha256"])
        for path in version.iterdir()
    )


@dataclass(frozen=True)
class Versions:
    path: Path
    mode: int = 0o700
    """Of the folders that it makes. Files get as much, less the rights to write and to run."""

    @classmethod
    def of(cls, spec: Release, umask: int) -> Self:
        return cls(spec.path, FOLDER_MODES[spec.readers] if spec.readers else 0o700 | 0o055 & ~umask)

    @property
    def current(self) -> Path:
        return self.path / "current"

    @property
    def _work(self) -> Path:
        """Private, and on the same file system: whatever is half made or half deleted lies here."""
        return self.path / ".work"

    def folder(self, number: int) -> Path:
        return self.path / f"v{number:06}"

    def numbers(self) -> list[int]:
        """Every number in use, lowest first."""
        return sorted(int(path.name[1:]) for path in self.path.glob("v" + "[0-9]" * 6))

    @contextmanager
    def locked(self, wait: float) -> Iterator[None]:
        """Make the folder if need be, keep other writers out, and clear what a killed run left."""
        for folder in reversed([self.path, *self.path.parents]):
            if not folder.is_dir():  # one that exists keeps the mode that its owner gave it
                folder.mkdir(exist_ok=True)
                self._open_up(folder)
        if self.current.exists() and not self.current.is_symlink() and not _as_written(self.current):
            raise StudyError(
                f"release.path: {self.current} is not as attendb wrote it. Move it, or choose another `path`."
            )
        try:
            held = FileLock(self.path / ".lock", mode=0o600).acquire(timeout=wait)
        except Timeout:
            raise WarehouseBusyError(f"Another run is writing to {self.path}; waited {wait:g} s.") from None
        with held:
            shutil.rmtree(self._work, ignore_errors=True)
            self._work.mkdir(mode=0o700)
            try:
                yield
            finally:
                shutil.rmtree(self._work, ignore_errors=True)

    def draft(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self._work))

    def seal(self, draft: Path, manifest: Manifest) -> Path:
        """Turn a draft into a version, whose files are read-only and on disk before it has a name."""
        (draft / MANIFEST).write_text(json.dumps(manifest, indent=2, ensure_ascii=False) + "\n", "utf-8")
        for file in draft.iterdir():
            file.chmod(self.mode & 0o444)
            _sync(file)
        self._open_up(draft)
        _sync(draft)
        return draft.rename(self.folder(manifest["version"]))

    def switch(self, version: Path) -> None:
        """Where the file system has no links, `current` is a copy, and is missing between two renamings."""
        new = self._work / "current"
        try:
            new.symlink_to(version.name, target_is_directory=True)
        except OSError:
            for path in [*shutil.copytree(version, new).iterdir(), new]:
                _sync(path)
        if os.path.lexists(self.current) and not (self.current.is_symlink() and new.is_symlink()):
            self.current.rename(self.draft() / "old")
        new.replace(self.current)
        _sync(self.path)

    def prune(self, keep: int) -> None:
        """Delete the oldest versions, each in one step, unless someone changed them. A reader keeps what it opened."""
        for number in self.numbers()[:-keep]:
            if _as_written(self.folder(number)):
                self.folder(number).rename(self.draft() / "old")

    def _open_up(self, folder: Path) -> None:
        inherited = folder.stat().st_mode & 0o2000  # set-group-id, by which a BI group gets its files
        folder.chmod(self.mode | inherited)
