"""Exact statistics of each pair's weights, in bounded memory.

DuckDB's median() keeps every value in memory and ignores `memory_limit`. So the triplets are cut into slices
by source, and a heavy source's by target. A pair never spans two slices, so its median and its count of
pathways stay exact. A pair that overfills a slice by itself is ranked by a sort, which can spill.
"""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Literal

from attendb.analytics.queries import SQL
from attendb.schema.queries import Connection, define_view, execute, identifier, scalar

Statistic = float | Literal["mean"]
"""A quantile from 0 to 1, interpolated, or the mean."""

MEDIAN = 0.5
BYTES_PER_ROW = 64  # of the memory limit, for each row of a slice
LIST_BYTES_PER_ROW, LIST_BYTES_BESIDES = 192, 2**26  # what lists need of it if each pair has one row
MOST_SLICE_ROWS = 16_000_000
MOST_SCANS = 32  # of one relation. Beyond that its parts are copied out first, which keeps the time linear
_COLUMNS = "source_id INT, target_id INT, source VARCHAR, target VARCHAR, weight DOUBLE, n_pathways BIGINT"


@contextmanager
def temporary_view(
    con: Connection, name: str, query: str, parameters: Mapping[str, object]
) -> Iterator[None]:
    define_view(con, name, query, parameters)
    yield
    con.execute(f"DROP VIEW temp.{name}")


def _memory_limit(con: Connection) -> int:
    return int(scalar(con, "SELECT parse_formatted_bytes(current_setting('memory_limit'))"))


def slice_rows(con: Connection) -> int:
    """How many triplets one query may summarise under this connection's memory limit."""
    return min(_memory_limit(con) // BYTES_PER_ROW, MOST_SLICE_ROWS)


def _ranges(counts: Iterable[tuple[int, int]], capacity: int) -> Iterator[tuple[int, int, int]]:
    """(first key, last key, rows) for runs of keys. Only a run of one key can exceed `capacity`."""
    first = last = held = 0
    for key, rows in counts:
        if held and held + rows > capacity:
            yield first, last, held
            held = 0
        first, last, held = first if held else key, key, held + rows
    if held:
        yield first, last, held


def _slices(con: Connection, relation: str, keys: tuple[str, ...], capacity: int) -> Iterator[int]:
    """Make the view `triplets` each slice of `relation` in turn, and yield its number of rows."""
    cut = {"relation": relation, "key": keys[0]}
    counts = SQL.run(con, "pairs/key_counts", **cut).fetchall()
    total = sum(rows for _, rows in counts)
    for first, last, rows in _ranges(counts, max(capacity, total // MOST_SCANS)):
        part, bounds = SQL.text("pairs/slice"), {**cut, "first": first, "last": last}
        uncut = keys if first < last else keys[1:]
        if rows <= capacity or not uncut:
            with temporary_view(con, "triplets", part, bounds):
                yield rows
        else:
            copy = f"{relation}_part"
            execute(con, f"CREATE OR REPLACE TEMP TABLE {copy} AS {part}", bounds)
            yield from _slices(con, copy, uncut, capacity)
            con.execute(f"DROP TABLE {copy}")


def statistic_file(statistic: Statistic, fits: bool, counted: bool, roomy: bool = False) -> str:
    """The SQL file for triplets whose pairs do or do not fit in memory, and do or do not have `counted`.

    They are `roomy` if DuckDB can hold them as lists.
    """
    if statistic == "mean":
        return "pairs/mean"
    if not fits:
        return "pairs/ranked"
    if statistic != MEDIAN:
        return "pairs/quantile"
    if not counted:
        return "global_attention"
    return "pairs/listed" if roomy else "pairs/counted"


def _all_marked(con: Connection) -> bool:
    return "counted" in con.table("all_triplets").columns and not scalar(
        con, "SELECT EXISTS (FROM all_triplets WHERE counted IS NULL)"
    )


def summarise_pairs(
    con: Connection,
    into: str,
    triplets: str,
    parameters: Mapping[str, object],
    *,
    min_pathways: int,
    statistic: Statistic = MEDIAN,
) -> None:
    """Make the temporary table `into`: source_id, target_id, source, target, weight and n_pathways.

    `triplets` is any SELECT of pathway_key, source_id, target_id, weight and, for speed, the `counted` of
    audit_triplets.sql. It is run more than once.
    """
    table, capacity = identifier(into), slice_rows(con)
    threads = scalar(con, "SELECT current_setting('threads')")
    list_rows = (_memory_limit(con) - LIST_BYTES_BESIDES) // LIST_BYTES_PER_ROW
    con.execute(f"CREATE OR REPLACE TEMP TABLE {table} ({_COLUMNS})")
    with temporary_view(con, "all_triplets", triplets, parameters):
        counted = statistic == MEDIAN and _all_marked(con)
        for rows in _slices(con, "all_triplets", ("source_id", "target_id"), capacity):
            # DuckDB can index an array of pairs instead of hashing them, which pays where the array is well filled.
            slots = min(rows, capacity) // (8 * threads)
            con.execute(f"SET perfect_ht_threshold = {slots.bit_length()}")
            file = statistic_file(statistic, rows <= capacity, counted, rows <= list_rows)
            pairs = SQL.text("pairs/named", pairs=file)
            execute(
                con, f"INSERT INTO {table} {pairs}", {"min_pathways": min_pathways, "quantile": statistic}
            )
    con.execute("RESET perfect_ht_threshold")
