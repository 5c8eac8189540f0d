"""Opening a warehouse. DuckDB admits one writer or many readers, so everyone holds it briefly and waits."""

import os
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import duckdb
from filelock import FileLock

from attendb.errors import InputError, WarehouseBusyError
from attendb.schema import migration
from attendb.schema.catalog import create_views, views_are_current
from attendb.schema.linger import Linger
from attendb.schema.queries import Connection, execute

if TYPE_CHECKING:
    import polars as pl

T = TypeVar("T")

DEFAULT_WAIT = 30.0
# Each column of a row group wastes part of a block: DuckDB's default of 256 KiB costs a fifth more space.
BLOCK_BYTES = 32768
POLL_SECONDS = 0.02
SMALL_BYTES = 256 << 20  # no query of ours takes more than some seconds on such a file
# What DuckDB says of a file that is held: by another process, on Windows, and by this process.
_HELD = re.compile(r"set lock on file|used by another process|different configuration|handle conflict", re.I)


@contextmanager
def owner_only() -> Iterator[int]:
    """Files made inside are private. DuckDB offers no mode for its log and spill files, hence the umask."""
    previous = os.umask(0o077)
    try:
        yield previous
    finally:
        os.umask(previous)


@dataclass(frozen=True)
class Warehouse:
    path: Path
    memory_limit: str | None = None
    wait: float = DEFAULT_WAIT
    threads: int | None = None
    _linger: Linger = field(default_factory=Linger, init=False, repr=False, compare=False)

    @property
    def folder(self) -> Path:
        """The private folder beside the database: checkpoints, caches, locks and the run journal."""
        return self.path.with_name(f"{self.path.name}.files")

    @property
    def settings(self) -> dict[str, str]:
        # Nothing may need a network, and a query must not pick up Python variables by name.
        settings = {"autoinstall_known_extensions": "false", "python_enable_replacements": "false"}
        return settings | ({"memory_limit": self.memory_limit} if self.memory_limit else {})

    @contextmanager
    def read_only(self) -> Iterator[Connection]:
        """A connection that cannot write. Hold it for a query, never across long work."""
        if not self.path.is_file():
            raise InputError(f"{self.path} does not exist. Check the path, or create it with `attendb run`.")
        with self._linger.session(self.connect, self._awaited, read_only=True) as con:
            yield con

    def glance(self) -> AbstractContextManager[Connection]:
        """For a query of a few milliseconds. It takes a writer's lingering opening, which spares two more."""
        if self._linger.holds_writer:
            return self._linger.session(self.connect, self._awaited, read_only=False)
        return self.read_only()

    def read(self) -> AbstractContextManager[Connection]:
        """For any query of ours. Others may read meanwhile, unless the file is so small that it is soon over."""
        small = self._linger.holds_writer and self.path.stat().st_size < SMALL_BYTES
        return self.glance() if small else self.read_only()

    def frame(self, query: str, /, **parameters: object) -> "pl.DataFrame":
        with self.read() as con:
            return execute(con, query, parameters).pl()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """One transaction, committed unless the block raises. Never catch a DuckDB error inside it."""
        with self._linger.session(self.connect, self._awaited, read_only=False) as con:
            con.begin()
            yield con
            # COMMIT reports success on a transaction that an error has aborted; any other statement fails.
            con.execute("SELECT 1")
            con.commit()

    @contextmanager
    def lingering(self) -> Iterator[None]:
        """Inside, reads that follow each other closely share one opening of the file, and so do transactions."""
        self._linger.enabled = True
        try:
            yield
        finally:
            self._linger.enabled = False
            self.let_go()

    def let_go(self) -> None:
        """Close the opening that lingers, if any."""
        self._linger.close()

    def prepare(self) -> str | None:
        """Create the warehouse or bring it up to date, and return the format that it had."""
        if "?" in str(self.path):  # DuckDB takes it for the start of a URL's query, and misplaces its log
            raise InputError(f"DuckDB cannot write to {self.path}, which holds a `?`. Choose another path.")
        if not self.path.exists():
            self._create()
            return None
        latest = migration.revisions()[-1]
        if self.is_current():  # read-only first, so that a file which we refuse stays untouched
            return latest
        with self.read() as con:
            revision = migration.stored_revision(con, self.path)
        if revision != latest:
            self._when_free(lambda: migration.upgrade(self.path, self.settings))
        with self.write() as con:
            if not views_are_current(con):
                create_views(con)
        return revision

    def is_current(self) -> bool:
        """Whether it has this release's tables and views. Refuses a file that is missing, newer or no warehouse."""
        with self.read() as con:
            revision = migration.stored_revision(con, self.path)
            return revision == migration.revisions()[-1] and views_are_current(con)

    def _create(self) -> None:
        """Build it aside and move it in, so that a crash leaves no half-made warehouse."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            fresh = Path(scratch) / "fresh.duckdb"
            migration.upgrade(fresh, self.settings | {"default_block_size": str(BLOCK_BYTES)})
            with duckdb.connect(fresh) as con:
                con.execute("CHECKPOINT")  # closing would hide a failed checkpoint
            fresh.chmod(0o600)
            # The log of a deleted warehouse must not be replayed into this one.
            self.path.with_name(f"{self.path.name}.wal").unlink(missing_ok=True)
            fresh.replace(self.path)

    def connect(self, read_only: bool) -> Connection:
        con = self._when_free(
            lambda: duckdb.connect(self.path, read_only=read_only, config={**self.settings})
        )
        if self.threads:  # not among `settings`, which must be the same for every opening in a process
            con.execute(f"SET threads = {self.threads}")
        return con.execute("SET enable_progress_bar = false")

    @property
    def _turn(self) -> FileLock:
        """Whoever waits for the file holds this lock, so a run that commits in a tight loop cannot starve a query."""
        return FileLock(self.folder / "turn.lock", mode=0o600)

    def _awaited(self) -> bool:
        with suppress(OSError), self._turn.acquire(0):
            return False
        return True

    def _when_free(self, attempt: Callable[[], T]) -> T:
        self.let_go()
        deadline = time.monotonic() + self.wait
        with ExitStack() as queue:
            if self.folder.is_dir():
                with suppress(OSError):  # includes Timeout; a reader may also lack the right to queue
                    queue.enter_context(self._turn.acquire(self.wait, POLL_SECONDS))
            while True:
                try:
                    return attempt()
                except duckdb.Error as error:
                    if not _HELD.search(str(error)):
                        raise self._unopenable(error) from error
                    if time.monotonic() >= deadline:
                        raise self._busy(error) from error
                time.sleep(POLL_SECONDS)

    def _unopenable(self, error: duckdb.Error) -> InputError:
        if re.search(r"version number|newer version", str(error)):
            return InputError(f"{self.path} needs a newer DuckDB and was left untouched. Upgrade attendb.")
        return InputError(f"{self.path} cannot be opened as a DuckDB database: {error}")

    def _busy(self, error: duckdb.Error) -> WarehouseBusyError:
        holder = re.search(r"held in (.*?\(PID \d+\))", str(error))
        return WarehouseBusyError(
            f"{self.path} is held by {holder[1] if holder else 'another connection'}; waited {self.wait:g} s. "
            "Close that connection or raise --wait. Dashboards should read a release instead."
        )
