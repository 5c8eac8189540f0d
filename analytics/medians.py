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
MOST_SLICE_ROWS = 16_000_000
MOST_SCANS = 32  # of one relation. Beyond that its parts are copied out first, which keeps the time linear


def slice_rows(con: Connection) -> int:
    """How many triplets one query may summarise under this connection's memory limit."""
    limit = scalar(con, "SELECT parse_formatted_bytes(current_setting('memory_limit'))")
    return min(int(limit) // BYTES_PER_ROW, MOST_SLICE_ROWS)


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

    def slices(self, triplets: str, keys: tuple[str, ...], depth: int = 0) -> Iterator[tuple[str, bool]]:
        """Each slice as a SELECT, valid until the next is asked for, and whether it fits in memory."""
        key = keys[0]
        query = f"SELECT {key}, count(*) FROM (\n{triplets}\n) GROUP BY {key} ORDER BY {key}"
        counts = execute(self.con, query, self.parameters).fetchall()
        total = sum(rows for _, rows in counts)
        for first, last, rows in _ranges(counts, max(self.capacity, total // MOST_SCANS)):
            part = f"""
                SELECT pathway_key, source_id, target_id, weight FROM (\n{triplets}\n)
                WHERE {key} BETWEEN {first:d} AND {last:d}"""
            uncut = keys if first < last else keys[1:]
            if rows <= self.capacity or not uncut:
                yield part, rows <= self.capacity
            else:
                table = f"slice_{depth}"
                execute(self.con, f"CREATE OR REPLACE TEMP TABLE {table} AS {part}", self.parameters)
                yield from self.slices(f"FROM {table}", uncut, depth + 1)
                self.con.execute(f"DROP TABLE {table}")


def _file(statistic: Statistic, fits: bool) -> str:
    if statistic == "mean":
        return "pairs/mean"
    if not fits:
        return "pairs/ranked"
    return "global_attention" if statistic == MEDIAN else "pairs/quantile"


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

    `triplets` is any SELECT of pathway_key, source_id, target_id and weight. It is run more than once.
    """
    table = identifier(into)
    con.execute(f"""
        CREATE OR REPLACE TEMP TABLE {table} (
            source_id INTEGER, target_id INTEGER, source VARCHAR, target VARCHAR, weight DOUBLE, n_pathways BIGINT
        )""")
    bound = {**parameters, "min_pathways": min_pathways, "quantile": statistic}
    for part, fits in _Slicer(con, parameters, slice_rows(con)).slices(triplets, ("source_id", "target_id")):
        query = f"""
            INSERT INTO {table}
            WITH triplets AS NOT MATERIALIZED ({part})
            SELECT source_id, target_id, a.token, b.token, weight, n_pathways
            FROM (\n{SQL.text(_file(statistic, fits))}\n)
            JOIN token_facts AS a ON source_id = a.token_id JOIN token_facts AS b ON target_id = b.token_id"""
        execute(con, query, bound)


def store_medians(con: Connection, result_id: int, sequences: int, min_pathways: int) -> None:
    """Store G and the tokens' median gradients, from the triplets and gradients of the result `sequences`."""
    for relation, table, columns in (
        ("audit_triplets", "global_edge_facts", "source, target"),
        ("gradient_triplets", "token_median_facts", "source"),
    ):
        triplets = SQL.text(relation)
        summarise_pairs(con, "medians", triplets, {"sequences": sequences}, min_pathways=min_pathways)
        con.execute(
            f"INSERT INTO {table} SELECT ?, {columns}, weight, n_pathways FROM medians ORDER BY {columns}",
            [result_id],
        )
    con.execute("DROP TABLE medians")
