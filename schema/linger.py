"""A database that stays open for a moment after a query or a transaction, in case another follows at once.

Opening and closing a warehouse takes 0.1 s or more, which is more than most of a run's transactions do.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from attendb.schema.queries import Connection, scalar

IDLE_SECONDS = 0.2  # for a writer, which locks readers out. A reader waits five times as long
LONGEST_HOLD = 5.0  # seconds since it was opened. After that it is closed, which empties DuckDB's cache
_SPILL_FOLDER = "SELECT current_setting('temp_directory')"


class Linger:
    def __init__(self) -> None:
        self.enabled = False
        self._lock = threading.RLock()
        self._parked: dict[bool, tuple[Connection, float, threading.Timer]] = {}  # by read_only; one at most
        self._in_use: dict[int, Connection] = {}  # by thread

    @contextmanager
    def session(
        self, connect: Callable[[bool], Connection], awaited: Callable[[], bool], read_only: bool
    ) -> Iterator[Connection]:
        """A session of its own, whose temporary tables end with it, on the last opening if that is of its kind.

        The opening ends with the session if the file is `awaited` by someone else.
        """
        thread = threading.get_ident()
        if read_only and thread in self._in_use:  # or else it would wait for itself
            with self._in_use[thread].cursor() as con:
                yield con
            return
        with self._lock:
            parked = self._parked.pop(read_only, None)
        if parked:
            parked[2].cancel()
        held, opened = parked[:2] if parked else (connect(read_only), time.monotonic())
        keep, self._in_use[thread] = False, held
        try:
            spill_folder = scalar(held, _SPILL_FOLDER)
            with held.cursor() as con:
                yield con.execute("SET enable_progress_bar = false")
            # An analyst's query moves that folder for the whole opening, and then deletes it.
            keep = self.enabled and scalar(held, _SPILL_FOLDER) == spill_folder and not awaited()
        finally:
            self._in_use.pop(thread, None)
            with self._lock:
                self.close()
                if keep and time.monotonic() - opened <= LONGEST_HOLD:
                    timer = threading.Timer(IDLE_SECONDS * (5 if read_only else 1), self.close)
                    self._parked[read_only] = held, opened, timer
                    timer.start()
                else:
                    held.close()

    @property
    def holds_writer(self) -> bool:
        return False in self._parked

    def close(self) -> None:
        with self._lock:  # held while closing, so that nobody opens a half-closed file
            if self._parked:
                _, (con, _, timer) = self._parked.popitem()
                timer.cancel()
                con.close()
