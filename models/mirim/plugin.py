"""Calling a user's own knowledge source."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from attendb.errors import StudyError
from attendb.models.mirim.config import ModuleConfig
from attendb.models.mirim.document import Document
from attendb.models.user_code import load_function


def plugin_features(
    config: ModuleConfig, documents: Sequence[Document], columns: int | None = None
) -> list[NDArray[np.float32]]:
    """The function's (tokens, columns) array for each document. One number a token counts as one column.

    The function is not shown the gold answers.
    """
    function = load_function(config.source or "", f"Module {config.name!r}")
    where = f"Module {config.name!r}: {config.source}"
    arrays = []
    for document in documents:
        count = len(document.tokens)
        blind = replace(document, label=None, spans=(), alternatives=None)
        try:
            rows = np.array(function(blind) if count else np.empty((0, columns or 0)), dtype=np.float32)
        except Exception as error:
            # The error's own message may quote the document, so only its kind is passed on.
            raise StudyError(
                f"{where} did not return an array of numbers ({type(error).__name__}). "
                "Call it on a Document in Python to see why."
            ) from None
        if rows.ndim == 1:
            rows = rows[:, None]
        if rows.ndim != 2 or rows.shape != (count, columns or rows.shape[1]):
            raise StudyError(
                f"{where} returned shape {rows.shape} for {count} tokens. "
                "It must return one row for each token, always with the same number of columns."
            )
        if not np.isfinite(rows).all():
            raise StudyError(f"{where} returned NaN or infinity. It must return finite numbers.")
        arrays.append(rows)
    return arrays
