"""Collecting the rows of length-sorted batches into flat columns in the order of the documents."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from attendb.models.mirim.document import Columns

TYPES: dict[str, Any] = {
    "direction": np.int8,
    "module": np.int16,
    "outcome": np.int8,
    "label": np.str_,
    "active": np.bool_,
    "selection": np.float32,
    "probability": np.float32,
    "tvd": np.float32,
    "random_tvd": np.float32,
}
"""The columns that are not 32-bit integers."""


class Table:
    def __init__(self, names: str) -> None:
        self.parts = {name: [np.empty(0, TYPES.get(name, np.int32))] for name in names.split()}

    def add(self, **columns: ArrayLike) -> None:
        """Append rows. A single value stands for a column of it."""
        for name, values in zip(columns, np.broadcast_arrays(*columns.values()), strict=True):
            self.parts[name].append(values.astype(TYPES.get(name, np.int32)))

    def columns(self) -> Columns:
        whole = {name: np.concatenate(parts) for name, parts in self.parts.items()}
        keys = [name for name in ("module", "position", "direction", "document") if name in whole]
        order = np.lexsort([whole[name] for name in keys])
        return {name: values[order] for name, values in whole.items()}
