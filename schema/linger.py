"""A database that stays open for a moment after a transaction, in case another follows at once.

Opening and closing a warehouse takes some 50 ms, which is more than most of a run's transactions do.
"""

import threading
import time

from attendb.schema.queries import Connection

IDLE_SECONDS = 0.05
LONGEST_HOLD = 0.5  # seconds since it was opened. After that it is closed, so that whoever waits gets a turn


class Linger:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._parked: tuple[Connection, float, threading.Timer] | None = None

    def park(self, con: Connection, opened: float) -> None:
        """Take over `con`, which was opened at the monotonic time `opened`."""
        self.close()
        if time.monotonic() - opened > LONGEST_HOLD:
            con.close()
            return
        timer = threading.Timer(IDLE_SECONDS, self.close)
        with self._lock:
            self._parked = con, opened, timer
        timer.start()

    def take(self) -> tuple[Connection, float] | None:
        """What was parked, if it is still open."""
        with self._lock:
            return self._release()

    def close(self) -> None:
        with self._lock:  # held while closing, so that nobody opens a half-closed file
            if parked := self._release():
                parked[0].close()

    def _release(self) -> tuple[Connection, float] | None:
        if self._parked is None:
            return None
        (con, opened, timer), self._parked = self._parked, None
        timer.cancel()
        return con, opened
