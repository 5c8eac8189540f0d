"""Private files beside the warehouse: atomic writes, and hashes of inputs that are not reread when unchanged."""

import hashlib
import json
import os
import time
from pathlib import Path
from typing import Any

from attendb.errors import InputError

# A file can change again within its timestamp's resolution, so a fresh one is always reread.
SETTLED_NS = 2_000_000_000


def write_json(path: Path, value: object) -> None:
    """Replace `path` in one step, so that a reader sees the old content or the new."""
    partial = path.with_name(f"{path.name}.partial")
    with open(partial, "w", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        json.dump(value, file)
    partial.replace(path)


def read_json(path: Path, default: Any) -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        return default


def file_hash(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


class HashCache:
    """SHA-256 of files, remembered by size, times and inode."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._known: dict[str, list[Any]] = read_json(path, {})
        self._changed = False

    def of(self, path: Path, key: str) -> str:
        """The hash of the file that the study's `key` names."""
        try:
            stat = path.stat()
            stamp = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
            known = self._known.get(str(path))
            if known and known[:-1] == stamp:
                return str(known[-1])
            digest = file_hash(path)
        except OSError as error:
            raise InputError(
                f"{path}: {error.strerror}. Correct `{key}` in the study, or supply the file."
            ) from None
        if time.time_ns() - stat.st_ctime_ns > SETTLED_NS:
            self._known[str(path)] = [*stamp, digest]
            self._changed = True
        return digest

    def save(self) -> None:
        """A file's name may be a patient's, so it goes when the file does."""
        present = {name: entry for name, entry in self._known.items() if Path(name).exists()}
        if self._changed or len(present) < len(self._known):
            write_json(self._path, present)
