"""Every cohort that a unit was disclosed with, as keyed hashes, and how far a new one is from each."""

import hashlib
from dataclasses import dataclass, field
from typing import Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

_HASHES = {"respect": pl.String(), "pathway": pl.UInt64(), "content": pl.UInt64()}
_SPELLS = _HASHES | {"since": pl.Int64(), "until": pl.Int64()}


def hashed(pathways: pl.DataFrame, key: bytes) -> pl.DataFrame:
    """One row for each pathway and respect, from a table of `pathway_id` and a column for each respect."""

    def keyed(texts: pl.Series) -> pl.Series:
        digests = b"".join(hashlib.blake2b(text.encode(), key=key, digest_size=8).digest() for text in texts)
        return pl.Series(np.frombuffer(digests, dtype="<u8"))

    rows = pathways.with_columns(pathway=keyed(pathways["pathway_id"]))
    rows = rows.unpivot(index=["pathway_id", "pathway"], variable_name="respect").drop_nulls()
    # With the id in it, equal histories of two people get unrelated hashes.
    return rows.select("respect", "pathway", content=keyed(rows["pathway_id"] + "\0" + rows["value"]))


@dataclass(frozen=True)
class Cohorts:
    """Cohorts are numbered from 0. A row is in those from `since` up to `until`, so storage grows with change."""

    spells: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=_SPELLS))
    count: int = 0

    def judge(self, cohort: pl.DataFrame, floor: int) -> Literal["known", "too close", "new"]:
        """It is too close if, in some respect, it differs from an earlier one by fewer pathways than the floor."""
        same, close = np.ones(self.count, dtype=bool), False
        for respect in {*cohort["respect"].unique(), *self.spells["respect"].unique()}:
            new, old = cohort.filter(respect=respect), self.spells.filter(respect=respect)
            shared = old["pathway"].is_in(new["pathway"].implode()).to_numpy()
            unchanged = old["content"].is_in(new["content"].implode()).to_numpy()
            sizes = self._totals(old, np.ones(len(old), dtype=bool))
            # The union of the two, less those that are the same in both.
            distances = len(new) + sizes - self._totals(old, shared) - self._totals(old, unchanged)
            same &= distances == 0
            # Nothing was disclosed of a cohort under the floor, so there is nothing to subtract.
            close |= bool(np.any((distances > 0) & (distances < floor) & (sizes >= floor)))
        return "known" if same.any() else "too close" if close else "new"

    def _totals(self, spells: pl.DataFrame, marked: NDArray[np.bool_]) -> NDArray[np.int64]:
        """How many of the `marked` rows each cohort has."""
        began, ended = (
            np.bincount(spells[end].to_numpy()[marked], minlength=self.count + 1)
            for end in ("since", "until")
        )
        return np.cumsum(began - ended)[: self.count]

    def adding(self, cohort: pl.DataFrame) -> Self:
        on, latest = list(_HASHES), pl.col("until") == self.count
        continued = cohort.join(self.spells.filter(latest), on=on, how="left").with_columns(
            pl.col("since").fill_null(self.count), until=pl.lit(self.count + 1, pl.Int64)
        )
        ended = self.spells.filter(latest).join(cohort, on=on, how="anti")
        return type(self)(pl.concat([self.spells.filter(~latest), ended, continued]), self.count + 1)
