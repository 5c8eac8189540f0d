"""Patients' histories as flat arrays, made into objects one at a time: millions fit in memory this way."""

from collections.abc import Sequence
from itertools import compress, pairwise
from typing import Any, overload

import numpy as np
import polars as pl
from numpy.typing import NDArray

from attendb.etl.tables.values import numbered
from attendb.models.bins import Bins
from attendb.models.history import History


def _has(rows: pl.DataFrame, column: str) -> bool:
    return column in rows and rows[column].count() > 0


def _texts(column: pl.Series) -> tuple[NDArray[np.object_], NDArray[np.int32]]:
    """Each distinct text as one object, and each row's place among them."""
    names, places = numbered(column.fill_null(""))
    return np.array(names.to_list(), object), places.to_numpy()


class Histories(Sequence[History]):
    def __init__(self, rows: pl.DataFrame, bins: Bins | None = None) -> None:
        """`rows` has ordinal (the patient), visit_index, age_days and code, and is in that order. It may have
        patient_id, sex, visit_id, kind, time, timed and value. With `bins`, each history comes binned."""
        self._bins = bins or Bins()
        self._texts = {name: _texts(rows[name]) for name in ("code", "kind", "visit_id") if _has(rows, name)}
        measured = "kind" in self._texts  # so that a history's form does not depend on those beside it
        self._values = rows["value"] if measured else None
        self._times = rows["time"].to_numpy() if _has(rows, "time") else None
        self._untimed = rows["timed"].eq_missing(False).to_numpy() if "timed" in rows else np.zeros(0, bool)
        new_patient = (rows["ordinal"].diff() != 0).fill_null(True)
        new_visit = new_patient | (rows["visit_index"].diff() != 0).fill_null(True)
        self._ages = rows["age_days"].filter(new_visit)
        self._people = rows.select(pl.col("^(sex|patient_id)$").filter(new_patient)).to_dict()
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
        return self._bins.binned(self.known(range(len(self))[index]))

    def known(self, patient: int, now: float | None = None, timed: bool = False) -> History:
        """With a `now`, only the events up to it. If that is `timed`, an event with only a date waits for midnight."""
        first, last = self._first_visit[patient : patient + 2].tolist()
        bounds = self._first_code[first : last + 1]
        rows: slice | NDArray[np.int64] = slice(int(bounds[0]), int(bounds[-1]))
        ages, cuts = self._ages.slice(first, last - first).to_list(), bounds - bounds[0]
        if now is not None and self._times is not None:
            kept = np.flatnonzero(self._times[rows] + (timed & self._untimed[rows]) <= now)
            rows, cuts = kept + bounds[0], kept.searchsorted(cuts)
            ages = list(compress(ages, (cuts[1:] > cuts[:-1]).tolist()))
        spans = list(pairwise(dict.fromkeys(cuts.tolist())))

        def by_visit(flat: list[Any]) -> list[list[Any]]:
            return [flat[start:stop] for start, stop in spans]

        texts = {name: by_visit(own[places[rows]].tolist()) for name, (own, places) in self._texts.items()}
        ids = texts.get("visit_id", [[]] * len(spans))
        return History(
            texts["code"],
            ages,
            now=now,
            kinds=texts.get("kind"),
            times=None if self._times is None else by_visit(self._times[rows].tolist()),
            values=None if self._values is None else by_visit(self._values[rows].to_list()),
            visit_ids=[next(filter(None, reversed(own)), None) for own in ids],
            **{name: column[patient] for name, column in self._people.items()},
        )
