"""Patients' histories as flat arrays, made into objects one at a time: millions fit in memory this way."""

from collections.abc import Sequence
from itertools import pairwise
from typing import overload

import numpy as np
import polars as pl

from attendb.models.history import History


class Histories(Sequence[History]):
    def __init__(self, rows: pl.DataFrame) -> None:
        """`rows` has ordinal (the patient), visit_index, age_days, code and perhaps sex, and is in that order."""
        self._names: list[str] = rows["code"].unique().sort().to_list()
        self._codes = rows["code"].cast(pl.Enum(self._names)).to_physical().to_numpy()
        new_patient = (rows["ordinal"].diff() != 0).fill_null(True)
        new_visit = new_patient | (rows["visit_index"].diff() != 0).fill_null(True)
        self._ages = rows["age_days"].filter(new_visit)
        self._sexes = rows["sex"].filter(new_patient) if "sex" in rows else None
        self._first_code = np.append(new_visit.arg_true().to_numpy(), len(rows)).astype(np.int64)
        first_visit = new_patient.filter(new_visit).arg_true().to_numpy()
        self._first_visit = np.append(first_visit, len(self._ages)).astype(np.int64)

    def __len__(self) -> int:
        return len(self._first_visit) - 1

    @overload
    def __getitem__(self, index: int) -> History: ...
    @overload
    def __getitem__(self, index: slice) -> list[History]: ...
    def __getitem__(self, index: int | slice) -> History | list[History]:
        if isinstance(index, slice):
            return [self[patient] for patient in range(len(self))[index]]
        patient = range(len(self))[index]
        first, last = self._first_visit[patient : patient + 2].tolist()
        bounds = self._first_code[first : last + 1].tolist()
        codes = [self._names[code] for code in self._codes[bounds[0] : bounds[-1]].tolist()]
        visits = [codes[start - bounds[0] : stop - bounds[0]] for start, stop in pairwise(bounds)]
        return History(
            visits,
            self._ages.slice(first, last - first).to_list(),
            None if self._sexes is None else self._sexes[patient],
        )
