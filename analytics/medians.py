"""Exact statistics of each pair's weights, in bounded memory. global_attention.sql is the plain form.

DuckDB's median() keeps every value in memory and ignores `memory_limit`. So the triplets are cut into slices
by source, and a heavy source's by target, and numpy sorts each slice. A pair never spans two slices, so its
median and its count of pathways stay exact. A pair that overfills a slice is left to large_pairs.sql.
"""

from collections.abc import Iterable, Iterator, Mapping
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from attendb.analytics.queries import SQL
from attendb.schema.queries import Connection, define_view, execute, identifier, scalar

Statistic = float | Literal["mean"]
"""A quantile from 0 to 1, interpolated, or the mean."""
Figures = Mapping[str, tuple[str, Statistic]]
"""By name: a column of the triplets, and its statistic."""

MEDIAN = 0.5
BYTES_PER_VALUE = 32  # of the memory limit, for each value that a slice sorts
MOST_SLICE_ROWS, BATCH_ROWS = 16_000_000, 65_536
MOST_SCANS = 32  # of one relation. Beyond that its parts are copied out first, which keeps the time linear
_COLUMNS = "source_id INT, target_id INT, source TEXT, target TEXT, n_pathways BIGINT, largest_share DOUBLE"
_NAMED = """
    SELECT s.*, a.token AS source, b.token AS target FROM summarised AS s
    JOIN token_facts AS a ON source_id = a.token_id JOIN token_facts AS b ON target_id = b.token_id"""


def slice_rows(con: Connection, n_columns: int) -> int:
    """How many triplets may have `n_columns` sorted at once under this connection's memory limit."""
    limit = scalar(con, "SELECT parse_formatted_bytes(current_setting('memory_limit'))")
    return min(int(limit) // (BYTES_PER_VALUE * n_columns), MOST_SLICE_ROWS)


def _ranges(counts: Iterable[tuple[int, int]], capacity: int, span: int) -> Iterator[tuple[int, int, int]]:
    """(first key, last key, rows) for runs of at most `span` keys. Only a run of one key can exceed `capacity`."""
    first = last = held = 0
    for key, rows in counts:
        if held and (held + rows > capacity or key - first >= span):
            yield first, last, held
            held = 0
        first, last, held = first if held else key, key, held + rows
    if held:
        yield first, last, held


def _slices(
    con: Connection, relation: str, keys: list[str], capacity: int, span: int
) -> Iterator[tuple[str, int]]:
    """A query for each slice of `relation`, and its number of rows."""
    counts = con.execute(f"SELECT {keys[0]}, count(*) FROM {relation} GROUP BY ALL ORDER BY ALL").fetchall()
    total = sum(rows for _, rows in counts)
    for first, last, rows in _ranges(counts, max(capacity, total // MOST_SCANS), span):
        part = f"FROM {relation} WHERE {keys[0]} BETWEEN {first:d} AND {last:d}"
        uncut = keys if first < last else keys[1:]
        if rows <= capacity or not uncut:
            yield part, rows
        else:
            con.execute(f"CREATE OR REPLACE TEMP TABLE {relation}_part AS {part}")
            yield from _slices(con, f"{relation}_part", uncut, capacity, span)
            con.execute(f"DROP TABLE {relation}_part")


def _run_starts(values: NDArray[np.integer]) -> NDArray[np.intp]:
    """Where each run of equal values begins, and then where the last one ends."""
    return np.flatnonzero(np.concatenate([[True], values[1:] != values[:-1], [True]]))


def _summary(
    con: Connection, part: str, rows: int, n_ids: int, figures: Figures, counted: bool
) -> pl.DataFrame:
    """A slice's figures, from sorts of integers that have the pair's number in their upper four bytes.

    The lower four hold a weight, or the pathway: the bits of floats from zero up sort as the floats do.
    """
    measures = sorted({column for column, _ in figures.values()})
    columns = [f"abs({x}::REAL)" for x in measures]  # abs turns -0.0 into 0.0
    columns += ["pathway_key::UINTEGER"] if counted else []
    query = f"SELECT source_id::BIGINT * {n_ids:d} + target_id, {', '.join(columns)} {part}"
    keys, done, first = np.empty((len(columns), rows), "<u8"), 0, 2**63
    for batch in con.execute(query).to_arrow_reader(BATCH_ROWS):
        pair, *lower = (column.to_numpy() for column in batch.columns)
        upper, own = pair.view(np.uint64) << 32, slice(done, done + len(pair))
        for key, values in zip(keys, lower, strict=True):
            key[own] = upper | values.view(np.uint32)
        done, first = own.stop, min(first, int(pair.min()))
    keys.sort()
    bounds = _run_starts(keys[0].view("<u4")[1::2])
    starts, sizes = bounds[:-1], np.diff(bounds)
    # The upper bytes hold a pair's number modulo 2³², and a slice's numbers span no more than that.
    pair = first + ((keys[0, starts] >> 32).astype(np.int64) - first) % 2**32
    found = {"source_id": pair // n_ids, "target_id": pair % n_ids}
    for name, (column, statistic) in figures.items():
        weights = keys[measures.index(column)].view("<f4")[::2]
        if statistic == "mean":
            found[name] = np.add.reduceat(weights, starts, dtype=np.float64) / sizes
        else:
            share, place = np.modf(statistic * (sizes - 1))
            below = starts + place.astype(np.intp)
            found[name] = (1 - share) * weights[below] + share * weights[below + (share > 0)]
    if counted:
        pathways = _run_starts(keys[-1])
        of_pair = np.searchsorted(pathways, bounds)
        found["n_pathways"] = np.diff(of_pair)
        found["largest_share"] = np.maximum.reduceat(np.diff(pathways), of_pair[:-1]) / sizes
    return pl.DataFrame(found)


def _large_pair(con: Connection, part: str, figures: Figures) -> pl.DataFrame:
    found = {}
    for name, (column, statistic) in figures.items():
        define_view(
            con, "triplets", f"SELECT source_id, target_id, pathway_key, {column}::REAL AS weight {part}", {}
        )
        pair = SQL.frame(con, "large_pairs", min_pathways=1, quantile=0 if statistic == "mean" else statistic)
        found[name] = pair["mean" if statistic == "mean" else "weight"]
    return pair.drop("mean", "weight").with_columns(**found)


def summarise_pairs(
    con: Connection,
    into: str,
    triplets: str,
    parameters: Mapping[str, object],
    *,
    min_pathways: int | None,
    figures: Figures | None = None,
) -> None:
    """Make the temporary table `into`, with the `figures` of each pair. The default is its median `weight`.

    `triplets` is any SELECT of pathway_key, source_id, target_id and the figures' columns. It is run more than once.
    With `min_pathways`, those that pass the filter also get `n_pathways`, and as `largest_share` the share of their
    occurrences that come from the pathway with the most.
    """
    table, figures = identifier(into), figures or {"weight": ("weight", MEDIAN)}
    n_ids = scalar(con, "SELECT coalesce(max(token_id), 0) + 1 FROM token_facts")
    declared, measures = (f"{identifier(x)} DOUBLE" for x in figures), {x for x, _ in figures.values()}
    capacity = slice_rows(con, len(measures) + bool(min_pathways))
    con.execute(f"CREATE OR REPLACE TEMP TABLE {table} ({_COLUMNS}, {', '.join(declared)})")
    needed = f"SELECT source_id, target_id, pathway_key, {', '.join(measures)} FROM (\n{triplets}\n)"
    define_view(con, "all_triplets", needed, parameters)
    for part, rows in _slices(con, "all_triplets", ["source_id", "target_id"], capacity, 2**32 // n_ids):
        if rows <= capacity:
            pairs = _summary(con, part, rows, n_ids, figures, bool(min_pathways))
        else:
            pairs = _large_pair(con, part, figures)
        pairs = pairs.filter(pl.col("n_pathways") >= min_pathways) if min_pathways else pairs
        execute(con, f"INSERT INTO {table} BY NAME {_NAMED}", {"summarised": pairs})
