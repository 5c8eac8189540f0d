"""Bring together the rows of each patient, in the same memory for any number of rows. No sort or join does that."""

from collections.abc import Iterable, Iterator
from itertools import chain
from math import ceil
from pathlib import Path

import polars as pl

BATCH_ROWS = 100_000
MOST_PILES = 64
"""In one round. More would cut the rows into slivers, and make the time grow with the square of their number."""


def stacked(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat(frames, how="diagonal_relaxed", rechunk=True)


def batches(frames: Iterable[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    """The same rows, with small frames joined."""
    held: list[pl.DataFrame] = []
    for frame in frames:
        held.append(frame)
        if sum(map(len, held)) > BATCH_ROWS / 2:
            yield stacked(held)
            held = []
    yield from [stacked(held)] if held else []


def _use_up(pile: Path) -> Iterator[pl.DataFrame]:
    with pile.open("rb") as file:
        while size := int.from_bytes(file.read(8)):
            yield pl.read_ipc_stream(file.read(size))
    pile.unlink()


class Piles:
    """Rows that are dealt into files by their `key`. A few stay in memory."""

    def __init__(self, stem: Path, key: str) -> None:
        self._stem, self._key = stem, key
        self._files = [stem.with_name(f"{stem.name}-{number}") for number in range(MOST_PILES)]
        self._held: list[pl.DataFrame] = []
        self._n_rows = self._n_dealt = 0

    def __len__(self) -> int:
        """How many shares there will be."""
        return ceil(self._n_rows / BATCH_ROWS)

    def add(self, rows: pl.DataFrame) -> None:
        self._held += [rows] if len(rows) else []
        self._n_rows += len(rows)
        if self._n_rows - self._n_dealt > 4 * BATCH_ROWS:
            self._deal()

    def _deal(self) -> None:
        pile = pl.col(self._key).hash(self._stem.name.count("-")) % MOST_PILES  # each round has its own seed
        rows = stacked(self._held).with_columns(pile=pile.cast(pl.UInt8))
        self._held, self._n_dealt = [], self._n_rows
        for (number,), part in rows.partition_by("pile", as_dict=True, include_key=False).items():
            content = part.write_ipc_stream(None).getvalue()
            with self._files[number].open("ab") as file:
                file.writelines([len(content).to_bytes(8), content])

    def shares(self, count: int | None = None) -> Iterator[Iterator[pl.DataFrame]]:
        """Use up the rows in about `count` shares, each of which has all the rows of its keys."""
        count = count or len(self)
        if count <= 1 and not self._n_dealt:
            yield from [iter(self._held)] if self._held else []
            return
        if self._held:
            self._deal()
        files = list(filter(Path.exists, self._files))
        for place, first in enumerate(files[:count]):
            parts = chain.from_iterable(map(_use_up, files[place::count]))
            if count <= 1.5 * MOST_PILES:
                yield parts
                continue
            finer = Piles(first, self._key)
            for part in parts:
                finer.add(part)
            yield from finer.shares(ceil(count / MOST_PILES))
