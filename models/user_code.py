"""Functions that a study names."""

import importlib
import pkgutil
import runpy
import sys
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from attendb.errors import StudyError

_STAMPS: dict[str, list[int]] = {}


def _stamp(source: str) -> list[int]:
    return [path.stat().st_mtime_ns for path in source_files(source)]


def load_function(source: str, key: str) -> Callable[..., Any]:
    """The function `file.py:name` or `package.module:name`. `key` says where the study names it."""
    place, _, name = source.rpartition(":")
    try:
        # A module that is imported already may be older than its file, which is what the run records.
        if place in sys.modules and place in _STAMPS and _STAMPS[place] != _stamp(source):
            importlib.reload(sys.modules[place])
        function: Callable[..., Any] = (
            runpy.run_path(place)[name] if place.endswith(".py") else pkgutil.resolve_name(source)
        )
        _STAMPS[place] = _stamp(source)
    except Exception as error:
        raise StudyError(
            f"{key}: {source!r} could not be loaded ({error!r}). "
            "Name a function as file.py:function or package.module:function."
        ) from error
    return function


def source_files(source: str) -> list[Path]:
    """The file that holds the function, if it can be found."""
    place = source.rpartition(":")[0]
    if place.endswith(".py"):
        return [Path(place)]
    try:
        found = find_spec(place)
    except (ImportError, ValueError):  # `load_function` reports it
        return []
    return [Path(found.origin)] if found and found.origin and found.has_location else []
