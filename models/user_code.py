"""Functions that a study names."""

import pkgutil
import runpy
from collections.abc import Callable
from typing import Any

from attendb.errors import StudyError


def load_function(source: str, key: str) -> Callable[..., Any]:
    """The function `file.py:name` or `package.module:name`. `key` says where the study names it."""
    place, _, name = source.rpartition(":")
    try:
        function: Callable[..., Any] = (
            runpy.run_path(place)[name] if place.endswith(".py") else pkgutil.resolve_name(source)
        )
    except Exception as error:
        raise StudyError(
            f"{key}: {source!r} could not be loaded ({error!r}). "
            "Name a function as file.py:function or package.module:function."
        ) from error
    return function
