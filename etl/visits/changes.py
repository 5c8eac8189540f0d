"""Which patients an earlier load has stored just as this one would.

A patient's `content` is a hash of their rows once codes and dates have been read. So it changes with whatever the
whole source decides, such as the order of day and month, but not with the file or the place in which a row stands.
"""

from importlib.metadata import version

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from attendb.etl.tables.values import numbered
from attendb.etl.visits.staging import Staging

_NO_CONTENT = {"source", "line", "patient_id", "token", "mapped", "unmapped"}


def _hashes(rows: pl.DataFrame) -> pl.Series:
    """An empty cell adds nothing, so an empty column need not be hashed."""
    found = np.zeros(len(rows), np.uint64)
    for place, column in enumerate(rows):
        if column.name not in _NO_CONTENT and column.count():
            hashes = column.hash(place)
            found += (hashes * column.is_not_null() if column.has_nulls() else hashes).to_numpy()
    return pl.Series(found).hash()


class Earlier:
    """The `content` of each patient of an earlier load. Under other `logic`, no content is the same."""

    def __init__(self, stored: ArrayLike = (), logic: object = None) -> None:
        self._stored = np.sort(np.append(np.asarray(stored, np.int64), 2**63 - 1))  # no search passes its end
        self._logic = logic, version("attendb")
        self.unchanged = pl.DataFrame(schema={"content": pl.Int64})
        """Those that were met again."""

    def changed(self, rows: pl.DataFrame, staging: Staging) -> pl.DataFrame:
        """Of the rows of whole patients, those that it lacks: in order of patient, and with their `content`."""
        dataset = staging.dataset
        causes = [dataset.format, dataset.events, staging.for_outcomes, sorted(staging.has), self._logic]
        ids, patient = numbered(rows["patient_id"])
        sums = ids.hash(pl.Series([repr(causes)]).hash().item()).to_numpy(writable=True)
        np.add.at(sums, patient.to_numpy(), _hashes(rows).to_numpy())
        found = pl.Series("content", sums.view(np.int64))
        known = pl.Series(self._stored[self._stored.searchsorted(found)]) == found
        self.unchanged.extend(found.filter(known).to_frame())
        rows = rows.with_columns(found[patient], patient=ids.rank("ordinal")[patient])
        return rows.filter(~known[patient]).sort("patient")
