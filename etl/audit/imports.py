"""The import stage: triplets and gradients that another program computed, into the same tables."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from attendb.errors import InputError
from attendb.etl.audit.attrition import Filter, store_attrition
from attendb.etl.audit.store import intern, next_sequence_key
from attendb.etl.queries import SQL
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.sources.bad_rows import BadRows
from attendb.etl.sources.table import scan_table
from attendb.etl.sources.values import require, with_numbers
from attendb.etl.upkeep import delete_sequences
from attendb.schema.queries import Connection, append, scalar

LARGEST_REAL = 3.4e38
LARGEST_POSITION = 2**15 - 1
IDS = ("sequence_id", "pathway_id")


def import_stage(unit: Unit, triplets: Path, gradients: Path) -> Result:
    inputs = {
        "triplets": unit.workspace.hash_cache.of(triplets, f"{unit.key}.triplets"),
        "gradients": unit.workspace.hash_cache.of(gradients, f"{unit.key}.gradients"),
    }
    return unit.stage(
        "import", lambda result: _import(unit, triplets, gradients, result), config={}, inputs=inputs
    )


def _checked(
    path: Path, tokens: tuple[str, ...], value: str, positions: tuple[str, ...]
) -> Iterator[pl.DataFrame]:
    stop = BadRows()
    for rows in scan_table(path, [*IDS, *tokens, value], positions, as_is=[value, *positions]):
        rows = rows.with_columns(pl.lit(None, pl.Int16).alias(name) for name in positions if name not in rows)
        for name in (value, *positions):
            rows = with_numbers(rows, name, path)
        for name in (*IDS, *tokens, value):
            require(rows, name, path)
        stop.sift(rows, pl.col(value) < 0, path, f"`{value}` is negative. Give the weight or norm itself")
        stop.sift(rows, pl.col(value) > LARGEST_REAL, path, f"`{value}` is too large to be real. Correct it")
        for name in positions:
            odd = ~pl.col(name).is_between(0, LARGEST_POSITION) | (pl.col(name) % 1 != 0)
            stop.sift(
                rows, odd, path, f"`{name}` is not a whole number from 0 to {LARGEST_POSITION}. Correct it"
            )
        yield rows.with_columns(pl.col(value).cast(pl.Float32), pl.col(positions).cast(pl.Int16))


class _Sequences:
    """Gives each imported sequence its key, batch by batch, however its rows are scattered."""

    def __init__(self, con: Connection, owner: dict[str, str]) -> None:
        self._con, self._owner, self._first = con, owner, next_sequence_key(con)

    def keyed(self, rows: pl.DataFrame, path: Path) -> pl.DataFrame:
        con = self._con
        con.register("batch", rows.group_by(IDS).agg(first_row=pl.col("_row").min()).to_arrow())
        con.execute(
            f"INSERT INTO sequence_facts BY NAME {SQL.text('sequences/newly_imported')}", self._bound()
        )
        keys = SQL.frame(con, "sequences/imported_keys", first_key=self._first)
        con.unregister("batch")
        rows = rows.join(keys, on="sequence_id", how="left", suffix="_first", maintain_order="left")
        reason = (
            "its sequence_id also occurs under another pathway_id. Make sequence ids unique across pathways"
        )
        return BadRows().sift(rows, pl.col("pathway_id") != pl.col("pathway_id_first"), path, reason)

    def _bound(self) -> dict[str, object]:
        return {**self._owner, "first_key": self._first}


def _import(unit: Unit, triplets: Path, gradients: Path, result: Result) -> None:
    owner = {"audit": unit.name, "capture": result.fingerprint[:16]}
    with unit.warehouse.write() as con:  # one transaction, so that a bad row at the end leaves nothing behind
        delete_sequences(con, "unused_sequences", audit=unit.name)
        first_key = next_sequence_key(con)
        sequences = _Sequences(con, owner)
        for path, table, tokens, value, positions in (
            (triplets, "triplet_facts", ("source", "target"), "weight", ("source_pos", "target_pos")),
            (gradients, "gradient_facts", ("token",), "gradient", ("position",)),
        ):
            count = 0
            for batch in _checked(path, tokens, value, positions):
                rows = sequences.keyed(batch, path)
                ids = {f"{name}_id": intern(con, "token", rows[name]) for name in tokens}
                # Sorted, the keys and sources compress to almost nothing.
                kept = rows.select("sequence_key", value, *positions, **ids)
                append(
                    con,
                    table,
                    kept.sort("sequence_key", positions[0], f"{tokens[0]}_id", maintain_order=True),
                )
                count += len(rows)
                unit.workspace.progress(f"Importing {path.name}", count, 0)
            if not count:
                raise InputError(f"{path} has a header but no rows. Supply the file with its rows.")
            unit.workspace.progress(f"Importing {path.name}", count, count)
            result.extra_rows += count
        SQL.store(con, "sequences/imported_members", "member_facts", result.id, first_key=first_key)
        pathways = scalar(
            con, "SELECT max(pathway_key) + 1 FROM member_facts WHERE result_id = $id", id=result.id
        )
        store_attrition(con, result, [Filter("in the imported files", pathways)])
