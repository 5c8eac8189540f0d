"""What became of the rows of a batch, counted for each patient, so that a later load can take a patient over."""

from collections.abc import Mapping

import numpy as np
import polars as pl
from numpy.typing import NDArray

from attendb.etl.tables.values import first_true
from attendb.etl.visits.staging import Staging


class Account:
    """Rows have a `patient`, a number below `n_patients`. Every batch of a load must count the same items."""

    def __init__(self, staging: Staging, n_patients: int) -> None:
        self.staging = staging
        self.counts: dict[str, NDArray[np.int64]] = {}
        self.has_bad_rows = np.zeros(n_patients, bool)

    def count(self, item: str, rows: pl.DataFrame, where: pl.Expr | None = None, sign: int = 1) -> None:
        chosen = rows if where is None else rows.select(pl.col("patient").filter(where))
        found = np.bincount(chosen["patient"].to_numpy(), minlength=len(self.has_bad_rows))
        self.counts[item] = self.counts.get(item, 0) + sign * found

    def leave_out(self, rows: pl.DataFrame, unwanted: pl.Expr, item: str) -> pl.DataFrame:
        """The rows less those that are of no use to us, which are counted as `item`."""
        found = rows.select(unwanted).to_series()
        self.count(item, rows, pl.col("counted") & found)
        return rows.filter(~found)

    def sift(self, rows: pl.DataFrame, faults: Mapping[str, pl.Expr]) -> pl.DataFrame:
        """Treat the rows that have one of these faults as bad, the earliest first, and return the others."""
        bad = pl.any_horizontal(fault.fill_null(False) for fault in faults.values())
        if not rows.select(bad.any()).item():
            return rows
        found = rows.filter(bad, "counted").with_columns(reason=first_true(faults)).sort("source", "line")
        for (source, reason), lines in found.group_by("source", "reason", maintain_order=True):
            self.staging.bad_rows.report(self.staging.sources[source], lines["line"], str(reason))
        self.staging.keep_rejected()
        self.has_bad_rows[found["patient"].to_numpy()] = True
        return rows.filter(~bad)
