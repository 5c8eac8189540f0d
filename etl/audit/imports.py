"""The import stage: triplets and gradients that another program computed, into the same tables.

Both files are checked batch by batch into private Parquet, while the warehouse stays free. DuckDB then keys
and sorts them in one transaction, spilling as it must, so their order and their size do not matter.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.errors import InputError
from attendb.etl.inference.store import Sequences, intern, member_rows, store_sequences
from attendb.etl.runs import SQL, Draft, ResultOf, Stage, Unit
from attendb.etl.runs.erasure import UNLISTED, delete_sequences
from attendb.etl.runs.parquet import define_parquet
from attendb.etl.tables.bad_rows import BadRows
from attendb.etl.tables.headers import unused_caution
from attendb.etl.tables.table import scan_table
from attendb.etl.tables.values import as_text, require, with_numbers
from attendb.etl.tasks.attrition import Filter, attrition_rows
from attendb.schema.queries import Connection, append, execute

LARGEST_REAL = 3.4e38
LARGEST_POSITION = 2**15 - 1
IDS = ("sequence_id", "pathway_id")


@dataclass(frozen=True)
class _Layout:
    tokens: tuple[str, ...]
    value: str
    positions: tuple[str, ...]


LAYOUTS = {
    "triplets": _Layout(("source", "target"), "weight", ("source_pos", "target_pos")),
    "gradients": _Layout(("token",), "gradient", ("position",)),
}


IMPORT = Stage("import", Sequences, version=2)


def import_stage(unit: Unit, triplets: Path, gradients: Path) -> ResultOf[Sequences]:
    paths = {"triplets": triplets, "gradients": gradients}

    def build(draft: Draft) -> Sequences:
        unused: dict[str, None] = {}
        with unit.workspace.scratch() as scratch:
            for key, path in paths.items():
                draft.extra_rows += _write_checked(unit, path, LAYOUTS[key], scratch / key, unused)
            if words := unused_caution(unused):
                draft.caution(Topic.UNUSED_COLUMNS, words)
            with unit.warehouse.write() as con:
                for key in paths:
                    define_parquet(con, f"staged_{key}", scratch / key)
                delete_sequences(con, UNLISTED, audit=unit.name)
                return _store(con, unit.name, paths, draft)

    return unit.stage(IMPORT, build, config={}, files=unit.workspace.files(paths, unit.key))


def _checked(rows: pl.DataFrame, path: Path, layout: _Layout) -> pl.DataFrame:
    stop, value = BadRows(), layout.value
    for name in (*IDS, *layout.tokens, value):
        if rows[name].has_nulls():
            require(rows, name, path)
    rows = with_numbers(rows, value, path)
    stop.sift(rows, pl.col(value) < 0, path, f"`{value}` is negative. Give the weight or norm itself")
    stop.sift(rows, pl.col(value) > LARGEST_REAL, path, f"`{value}` is too large to be real. Correct it")
    for name in layout.positions:
        if name in rows:
            rows = with_numbers(rows, name, path)
            odd = ~pl.col(name).is_between(0, LARGEST_POSITION) | (pl.col(name).floor() != pl.col(name))
            reason = f"`{name}` is not a whole number from 0 to {LARGEST_POSITION}. Correct it"
            stop.sift(rows, odd, path, reason)
        else:
            rows = rows.with_columns(pl.lit(None).alias(name))
    return rows.with_columns(
        pl.col(value).cast(pl.Float32),
        pl.col(layout.positions).cast(pl.Int16),
        *(as_text(rows[name]) for name in layout.tokens),
    )


def _write_checked(unit: Unit, path: Path, layout: _Layout, staged: Path, unused: dict[str, None]) -> int:
    """Write the checked rows of `path` to `staged`, and return their number."""
    label, count = f"Importing {path.name}", 0
    required = [*IDS, *layout.tokens, layout.value]
    # Tokens keep their spaces, since " the" and "the" differ in many vocabularies.
    as_is = [*layout.tokens, layout.value, *layout.positions]
    staged.mkdir()
    for rows in scan_table(path, required, layout.positions, as_is=as_is, unused=unused):
        if len(rows):
            checked = _checked(rows, path, layout)
            checked.write_parquet(staged / f"{count}.parquet", compression="lz4", statistics=False)
        count += len(rows)
        unit.workspace.progress(label, count, 0)
    if not count:
        raise InputError(f"{path} has a header but no rows. Supply the file with its rows.")
    unit.workspace.progress(label, count, count)
    return count


def _store(con: Connection, audit: str, paths: Mapping[str, Path], draft: Draft) -> Sequences:
    found = pl.DataFrame(schema=dict.fromkeys(IDS, pl.String))
    for key, path in paths.items():
        query = (
            f"SELECT sequence_id, pathway_id, min(_row) AS row FROM staged_{key} GROUP BY ALL ORDER BY row"
        )
        found = pl.concat(
            [found, con.execute(query).pl().join(found, IDS, "anti", maintain_order="left")], how="diagonal"
        )
        for row in found.filter(~pl.col("sequence_id").is_first_distinct())["row"][:1]:
            fault = "its sequence_id also occurs under another pathway_id"
            BadRows().report(path, [row], f"{fault}. Make sequence ids unique across pathways")
        for column in LAYOUTS[key].tokens:
            intern(con, "token", con.execute(f"SELECT DISTINCT {column} FROM staged_{key}").pl().to_series())
    correct = found.select(
        *IDS, in_top_k=True, correct=True, audited=True
    )  # no others are expected in the files
    sequences = store_sequences(con, correct, audit=audit, capture=f"import {draft.id}")
    for kind in ("triplet", "gradient"):
        execute(
            con,
            f"INSERT INTO {kind}_facts BY NAME {SQL.text(f'audit/imported_{kind}s')}",
            {"first_key": sequences["sequence_key"][0]},
        )
    pathways = found["pathway_id"].n_unique()
    append(con, "member_facts", member_rows(sequences), draft.id)
    append(con, "attrition_facts", attrition_rows([Filter("in the imported files", pathways)]), draft.id)
    return Sequences(pathways)
