"""Exact statistics of each pair's weights, in bounded memory.

DuckDB's median() keeps every value in memory and ignores `memory_limit`. So the triplets are cut into slices
by source, and a heavy source's by target. A pair never spans two slices, so its median and its count of
pathways stay exact. A pair that overfills a slice by itself is ranked by a sort, which can spill.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from attendb.analytics.queries import SQL
from attendb.schema.queries import Connection, execute, identifier, scalar

Statistic = float | Literal["mean"]
"""A quantile from 0 to 1, interpolated, or the mean."""

MEDIAN = 0.5
BYTES_PER_ROW = 64  # of the memory limit, for each row of a slice
LIST_BYTES_PER_ROW, LIST_BYTES_BESIDES = 192, 2**26  # what lists need of it if each pair has one row
MOST_SLICE_ROWS = 16_000_000
MOST_SCANS = 32  # of one relation. Beyond that its parts are copied out first, which keeps the time linear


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


@dataclass(frozen=True)
class _Slicer:
    con: Connection
    parameters: Mapping[str, object]
    capacity: int

    def slices(self, triplets: str, keys: tuple[str, ...], depth: int = 0) -> Iterator[tuple[str, int]]:
        """Each slice as a SELECT, valid until the next is asked for, and its number of rows."""
        key = keys[0]
        query = f"SELECT {key}, count(*) FROM (\n{triplets}\n) GROUP BY {key} ORDER BY {key}"
        counts = execute(self.con, query, self.parameters).fetchall()
        total = sum(rows for _, rows in counts)
        for first, last, rows in _ranges(counts, max(self.capacity, total // MOST_SCANS)):
            part = f"FROM (\n{triplets}\n) WHERE {key} BETWEEN {first:d} AND {last:d}"
            uncut = keys if first < last else keys[1:]
            if rows <= self.capacity or not uncut:
                yield part, rows
            else:
                table = f"slice_{depth}"
                execute(self.con, f"CREATE OR REPLACE TEMP TABLE {table} AS {part}", self.parameters)
                yield from self.slices(f"FROM {table}", uncut, depth + 1)
                self.con.execute(f"DROP TABLE {table}")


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


def _all_marked(con: Connection, triplets: str, parameters: Mapping[str, object]) -> bool:
    columns = execute(con, f"DESCRIBE {triplets}", parameters).fetchall()
    return any(name == "counted" for name, *_ in columns) and not scalar(
        con, f"SELECT EXISTS (FROM (\n{triplets}\n) WHERE counted IS NULL)", **parameters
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
    table = identifier(into)
    con.execute(f"""
        CREATE OR REPLACE TEMP TABLE {table} (
            source_id INTEGER, target_id INTEGER, source VARCHAR, target VARCHAR, weight DOUBLE, n_pathways BIGINT
        )""")
    counted = statistic == MEDIAN and _all_marked(con, triplets, parameters)
    needed = f"SELECT source_id, target_id, weight, pathway_key{', counted' * counted} FROM (\n{triplets}\n)"
    slicer = _Slicer(con, parameters, slice_rows(con))
    threads = scalar(con, "SELECT current_setting('threads')")
    list_rows = (_memory_limit(con) - LIST_BYTES_BESIDES) // LIST_BYTES_PER_ROW
    for part, rows in slicer.slices(needed, ("source_id", "target_id")):
        file = statistic_file(statistic, rows <= slicer.capacity, counted, rows <= list_rows)
        # DuckDB can index an array of pairs instead of hashing them, which pays where the array is well filled.
        slots = min(rows, slicer.capacity) // (8 * threads)
        con.execute(f"SET perfect_ht_threshold = {slots.bit_length()}")
        query = f"""
            INSERT INTO {table}
            WITH triplets AS NOT MATERIALIZED ({part})
            SELECT source_id, target_id, a.token, b.token, weight, n_pathways
            FROM (\n{SQL.text(file)}\n)
            JOIN token_facts AS a ON source_id = a.token_id JOIN token_facts AS b ON target_id = b.token_id"""
        execute(con, query, {**parameters, "min_pathways": min_pathways, "quantile": statistic})
    con.execute("RESET perfect_ht_threshold")
