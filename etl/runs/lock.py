"""One run at a time on a warehouse. The operating system frees the lock when its holder dies."""

import os
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from filelock import FileLock, Timeout

from attendb.errors import InputError, WarehouseBusyError
from attendb.models.files import read_json, write_json
from attendb.schema.warehouse import Warehouse, owner_only


def _lock(warehouse: Warehouse) -> FileLock:
    return FileLock(warehouse.folder / "run.lock", mode=0o600)


def _holder(warehouse: Warehouse) -> str:
    return str(read_json(warehouse.folder / "holder.json", "another run"))


@contextmanager
def exclusive(warehouse: Warehouse, purpose: str) -> Iterator[None]:
    """Hold the run lock, and keep every file made meanwhile private."""
    try:
        warehouse.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        held = _lock(warehouse).acquire(timeout=warehouse.wait)
    except Timeout:
        raise WarehouseBusyError(
            f"{warehouse.path} is held by {_holder(warehouse)}; waited {warehouse.wait:g} s. "
            "Let it finish, or raise --wait."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot write beside {warehouse.path}: {error.strerror}. Change `warehouse`."
        ) from None
    with held, owner_only():
        since = datetime.now(UTC).strftime("%Y-%m-%d %H:%M:%S UTC")
        holder = f"attendb {purpose} (PID {os.getpid()} on {socket.gethostname()}, since {since})"
        write_json(warehouse.folder / "holder.json", holder)
        yield


def current_holder(warehouse: Warehouse) -> str | None:
    """Who holds the run lock now, if anyone."""
    if not warehouse.folder.is_dir():
        return None
    try:
        with _lock(warehouse).acquire(timeout=0):
            return None
    except Timeout:
        return _holder(warehouse)
