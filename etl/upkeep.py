"""Keeping a warehouse lean: erasure, compaction and migration."""

import shutil
from dataclasses import dataclass

import duckdb

from attendb.etl.queries import SQL
from attendb.etl.runs.lock import exclusive
from attendb.etl.runs.plan import plan
from attendb.etl.runs.results import delete_results, tables_with
from attendb.etl.runs.workspace import Workspace
from attendb.etl.spark.folder import spark_upkeep
from attendb.schema.migration import revisions, stored_revision
from attendb.schema.queries import Connection, execute, identifier, literal, scalar
from attendb.schema.warehouse import BLOCK_BYTES, Warehouse

KEPT_RUNS = 1000


def delete_sequences(con: Connection, query: str, **parameters: object) -> int:
    """Delete the sequences whose keys the file `query` selects, from every table that refers to them."""
    execute(con, f"CREATE OR REPLACE TEMP TABLE doomed AS {SQL.text(query)}", parameters)
    count = int(scalar(con, "SELECT count(*) FROM doomed"))
    if count:
        for table in sorted(tables_with(con, "sequence_key")):
            con.execute(
                f"DELETE FROM {identifier(table)} WHERE sequence_key IN (SELECT sequence_key FROM doomed)"
            )
    return count


def erase_departed(con: Connection) -> None:
    """Remove people who left a dataset from results that this run did not rebuild.

    Those are results whose unit failed, was passed over by --only, or is no longer in the study. They keep
    their aggregates, and lose their fingerprint so that they are never reused with rows missing.
    """
    if SQL.run(con, "outdate_orphans").fetchall()[0][0] or scalar(
        con, "SELECT count(*) FROM result_facts WHERE fingerprint = ''"
    ):
        delete_sequences(con, "departed_sequences")
        for path in sorted((SQL.folder / "erase").glob("*.sql")):
            SQL.run(con, f"erase/{path.stem}")


@dataclass(frozen=True)
class Compaction:
    bytes_before: int
    bytes_after: int
    dropped: list[str]
    """What was deleted because the study no longer names it."""


def compact(workspace: Workspace, prune: bool) -> Compaction:
    """Rewrite the warehouse without the space, or the traces, of deleted rows, and delete unused checkpoints."""
    warehouse = workspace.warehouse
    with warehouse.read():  # refuse a missing warehouse rather than make one
        pass
    with exclusive(warehouse, "compact"), spark_upkeep(workspace):
        warehouse.prepare()
        before = warehouse.path.stat().st_size
        with warehouse.write() as con:
            dropped = _prune(con, workspace) if prune else []
            SQL.run(con, "unused_tokens")
            for table in ("step_facts", "run_facts"):
                con.execute(
                    f"DELETE FROM {table} WHERE run_id <= (SELECT max(run_id) - ? FROM run_facts)",
                    [KEPT_RUNS],
                )
            details = " ".join(text for (text,) in con.execute("SELECT details FROM result_facts").fetchall())
            training = scalar(
                con, "SELECT count(*) FROM result_facts WHERE kind = 'model' AND state = 'building'"
            )
        if not training:  # an interrupted training has not recorded its folder yet
            for folder in workspace.folder("models").iterdir():
                if folder.name not in details:
                    shutil.rmtree(folder)
        _rewrite(workspace)
        return Compaction(before, warehouse.path.stat().st_size, dropped)


def _prune(con: Connection, workspace: Workspace) -> list[str]:
    named = {(task.kind, task.name) for task in plan(workspace.study)}
    stored = con.execute(
        "SELECT kind, name, list(result_id) FROM result_facts GROUP BY ALL ORDER BY ALL"
    ).fetchall()
    dropped = []
    for kind, name, result_ids in stored:
        if (kind, name) not in named:
            delete_results(con, result_ids)
            dropped.append(f"{kind} {name}")
            if kind == "audit":
                delete_sequences(con, "unused_sequences", audit=name)
            for table in tables_with(con, kind) - tables_with(con, "result_id"):
                con.execute(f"DELETE FROM {identifier(table)} WHERE {identifier(kind)} = ?", [name])
    return dropped


def _rewrite(workspace: Workspace) -> None:
    warehouse = workspace.warehouse
    with workspace.scratch() as scratch, warehouse.connect(read_only=False) as con:
        copy = scratch / "compact.duckdb"
        con.execute("CHECKPOINT")  # leaves no log that could be replayed into the copy
        source = identifier(scalar(con, "SELECT current_database()"))
        con.execute(f"ATTACH {literal(str(copy))} AS attendb_compacted (BLOCK_SIZE {BLOCK_BYTES})")
        con.execute(f"COPY FROM DATABASE {source} TO attendb_compacted")
        con.execute("CHECKPOINT attendb_compacted")
        con.execute("DETACH attendb_compacted")
        with duckdb.connect(copy, read_only=True) as check:
            check.execute("SELECT count(*) FROM results")
        copy.replace(warehouse.path)


def migrate_warehouse(warehouse: Warehouse) -> tuple[str | None, str]:
    """Its format before and after."""
    with warehouse.read() as con:  # refuse a missing or newer file before anything is made beside it
        stored_revision(con, warehouse.path)
    with exclusive(warehouse, "migrate"):
        return warehouse.prepare(), revisions()[-1]
