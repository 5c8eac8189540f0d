"""Cohorts as keyed hashes, and by how few people two of them could differ."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

# A row is one record (a history, a document, a sequence) of one pathway. `copy` numbers its equal records.
ROW = {"pathway": pl.UInt64(), "record": pl.UInt64(), "copy": pl.Int64()}
SPELL = ROW | {"since": pl.Int64(), "until": pl.Int64()}


def keyed(texts: pl.Series, key: bytes) -> pl.Series:
    digests = b"".join(hashlib.blake2b(text.encode(), key=key, digest_size=8).digest() for text in texts)
    return pl.Series(np.frombuffer(digests, dtype="<u8"))


@dataclass(frozen=True)
class Cohort:
    """The people behind some figures."""

    respect: str
    """What kind of figures. Only cohorts of one respect can be subtracted from each other."""
    records: pl.DataFrame
    """pathway_id and content."""
    key: bytes

    @cached_property
    def rows(self) -> pl.DataFrame:
        pathway, record = (keyed(self.records[name], self.key) for name in ("pathway_id", "content"))
        copy = pl.int_range(pl.len()).over("pathway", "record")
        return pl.DataFrame({"pathway": pathway, "record": record}).with_columns(copy=copy)

    @cached_property
    def size(self) -> int:
        return self.records["pathway_id"].n_unique()

    @cached_property
    def ids_are_hashes(self) -> bool:
        """As for texts without ids, where an edit makes one pathway leave and another join."""
        return self.records["pathway_id"].str.contains(r"^[0-9a-f]{16}$").any()


def most_records(rows: pl.DataFrame) -> int:
    """Of any one pathway."""
    return int(rows["pathway"].unique_counts().to_numpy().max(initial=1))


def _surplus(own: pl.DataFrame, other: pl.DataFrame) -> tuple[int, int]:
    """How many records only `own` has, under whatever id, and the fewest pathways that could have brought them."""
    counts = own.group_by("record").len("n").join(other.group_by("record").len("theirs"), "record", "left")
    extra = counts.select("record", extra=pl.col("n").cast(pl.Int64) - pl.col("theirs").fill_null(0))
    extra = extra.filter(pl.col("extra") > 0)
    total = int(extra["extra"].sum())
    per_pathway = (
        own.join(extra, "record").filter(pl.col("copy") < pl.col("extra"))["pathway"].unique_counts()
    )
    return total, int((per_pathway.sort(descending=True).cum_sum() < total).sum()) + bool(total)


def distance(new: Cohort, old: pl.DataFrame) -> int:
    """The fewest people who set the two apart: who joined or left, or whose data differs. 0 for equal data."""
    (gained, gainers), (lost, losers) = _surplus(new.rows, old), _surplus(old, new.rows)
    if not gained + lost:
        return 0
    changed = pl.concat([new.rows, old]).unique(keep="none")
    distances = [changed["pathway"].n_unique()]
    if came_or_went := len({*new.rows["pathway"]} ^ {*old["pathway"]}):
        distances.append(came_or_went)
    # Once a record stands under another id, ids prove nothing: one who left may be one who joined.
    if gained + lost < len(changed) or new.ids_are_hashes:
        distances.append(max(gainers, losers))
    return min(distances)


@dataclass(frozen=True)
class Series:
    """Cohorts that followed each other, numbered from 0.

    A row is in those from `since` up to `until`, so storage grows with change.
    """

    spells: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=SPELL))
    floors: list[int] = field(default_factory=list)
    sizes: list[int] = field(default_factory=list)
    """Each cohort's floor when it was disclosed, and its pathways."""

    def cohort(self, number: int) -> pl.DataFrame:
        return self.spells.filter(pl.col("since") <= number, pl.col("until") > number).select(*ROW)

    def near(self, new: Cohort, floor: int) -> Iterator[pl.DataFrame]:
        """The cohorts that equal `new`, or differ from it by fewer pathways than their floor or the present one."""
        floors = np.maximum(self.floors, floor)
        # Bounds that need no join set most cohorts aside: this many records take at least a floor of pathways.
        records = floors * max(most_records(new.rows), most_records(self.spells.unique(list(ROW))))
        grown = np.abs(self._count(pl.lit(True)) - len(new.rows)) >= records
        far = grown & (np.abs(np.array(self.sizes) - new.size) >= floors)
        left = [self._count(~pl.col(name).is_in(new.rows[name].implode())) for name in ("pathway", "record")]
        far |= np.minimum(*left) >= records
        for number in np.flatnonzero(~far).tolist():
            if distance(new, old := self.cohort(number)) < floors[number]:
                yield old

    def _count(self, condition: pl.Expr) -> NDArray[np.int64]:
        """How many such rows each cohort has."""
        rows, count = self.spells.filter(condition), len(self.floors)
        began, ended = (np.bincount(rows[end].to_numpy(), minlength=count + 1) for end in ("since", "until"))
        return np.cumsum(began - ended)[:count]

    def continues(self, new: Cohort) -> bool:
        return 2 * len(self.cohort(len(self.floors) - 1).join(new.rows, list(ROW))) >= len(new.rows)

    def adding(self, new: Cohort, floor: int) -> Self:
        count = len(self.floors)
        latest = pl.col("until") == count
        continued = new.rows.join(self.spells.filter(latest), on=list(ROW), how="left").with_columns(
            pl.col("since").fill_null(count), until=pl.lit(count + 1, pl.Int64)
        )
        ended = self.spells.filter(latest).join(new.rows, on=list(ROW), how="anti")
        spells = pl.concat([self.spells.filter(~latest), ended, continued])
        return type(self)(spells, [*self.floors, floor], [*self.sizes, new.size])
