"""Files beside the warehouse, and hashes of inputs that are not reread when unchanged."""

import hashlib
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from attendb.errors import InputError
from attendb.models.files import read_json, write_json

P = ParamSpec("P")
T = TypeVar("T")

# A file can change again within its timestamp's resolution, so a fresh one is always reread.
SETTLED_NS = 2_000_000_000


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
        return str(self.state(path, key)[-1])

    def state(self, path: Path, key: str) -> list[Any]:
        """Its size, times and inode, and then its hash."""
        try:
            stat = path.stat()
            stamp = [stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino]
            known = self._known.get(str(path))
            if known and known[:-1] == stamp:
                return known
            settled = time.time_ns() - stat.st_ctime_ns > SETTLED_NS
            state = [*stamp, file_hash(path)]
        except OSError as error:
            raise InputError(
                f"{path}: {error.strerror}. Correct `{key}` in the study, or supply the file."
            ) from None
        if settled:
            self._known[str(path)], self._changed = state, True
        return state

    def save(self) -> None:
        """A file's name may be a patient's, so it goes when the file does."""
        present = {name: entry for name, entry in self._known.items() if Path(name).exists()}
        if self._changed or len(present) < len(self._known):
            write_json(self._path, present)


@dataclass(frozen=True)
class Files:
    """Input files, as they were when they were hashed."""

    hashes: Mapping[str, str]
    changed: Callable[[], Path | None]
    """One that has been written to since, if any."""

    def guard(self, read: Callable[P, T]) -> Callable[P, T]:
        """`read`, which fails unless what it read is what was hashed."""

        def guarded(*arguments: P.args, **options: P.kwargs) -> T:
            try:
                return read(*arguments, **options)
            finally:
                if path := self.changed():
                    raise InputError(
                        f"{path} changed while the run was using it. Run again once it is complete."
                    )

        return guarded
