"""Keeping a warehouse lean and current: migration and compaction."""

import shutil
from dataclasses import dataclass

import duckdb

from attendb.analytics.disclosure import ledger
from attendb.analytics.disclosure.control import note_ledger
from attendb.etl.audit import history
from attendb.etl.pipeline.owner import claim
from attendb.etl.pipeline.plan import plan
from attendb.etl.release.checks import record_sizes
from attendb.etl.runs.erasure import delete_sequences, erase_unnamed, erase_vectors
from attendb.etl.runs.journal import forget_errors
from attendb.etl.runs.lock import exclusive
from attendb.etl.runs.results import delete_results
from attendb.etl.runs.workspace import Workspace
from attendb.etl.spark.folder import spark_upkeep
from attendb.etl.tasks.splits import remember_training
from attendb.schema.facts import fact
from attendb.schema.migration import revisions
from attendb.schema.queries import Connection, identifier, literal, scalar
from attendb.schema.warehouse import BLOCK_BYTES, Warehouse

KEPT_RUNS = 1000
FORGOTTEN = "The message was removed, since it could name a patient's file."


def _migrate(warehouse: Warehouse) -> str | None:
    """The warehouse and what lies beside it. Returns the format that it had. The caller holds the run lock."""
    before = warehouse.prepare()
    if before == "0001":
        forget_errors(warehouse, "The view `run_steps` has the message.", lambda run, step: True)
    if (
        warehouse.folder / ledger.FILE
    ).exists():  # an older ledger learns from the data before that is replaced
        with ledger.open_ledger(warehouse) as opened:
            mark = opened.mark()
        note_ledger(warehouse, mark)
    remember_training(warehouse)
    return before


def prepare(workspace: Workspace) -> str | None:
    """Make the warehouse ready for new data, and return the format that it had. The caller holds the run lock."""
    warehouse = workspace.warehouse
    before = _migrate(warehouse)
    with warehouse.read() as con:
        unmeasured = not fact(con, "sizes") and scalar(
            con, "SELECT count(*) FROM results WHERE kind = 'release'"
        )
    if unmeasured:
        with warehouse.write() as con:
            record_sizes(con, workspace)
    return before


def migrate_warehouse(warehouse: Warehouse) -> tuple[str | None, str]:
    """Its format before and after."""
    warehouse.is_current()  # refuse a missing or newer file before anything is made beside it
    with exclusive(warehouse, "migrate"):
        return _migrate(warehouse), revisions()[-1]


@dataclass(frozen=True)
class Compaction:
    bytes_before: int
    bytes_after: int
    dropped: list[str]
    """What was deleted because the study no longer names it."""


def compact(workspace: Workspace, prune: bool) -> Compaction:
    """Leave no trace of deleted rows or departed patients, in the warehouse or beside it."""
    warehouse = workspace.warehouse
    warehouse.is_current()  # refuse a missing warehouse rather than make one
    with exclusive(warehouse, "compact"), spark_upkeep(workspace):
        claim(workspace.path, warehouse)
        prepare(workspace)
        before = warehouse.path.stat().st_size
        with warehouse.write() as con:
            dropped = [*(_prune(con, workspace) if prune else []), *erase_unnamed(con, workspace)]
            last = _shorten_journal(con)
        forget_errors(warehouse, FORGOTTEN, lambda run, step: step.kind == "dataset" and run.run_id < last)
        _delete_checkpoints(workspace)
        erase_vectors(workspace)
        workspace.hash_cache.save()
        shutil.rmtree(warehouse.folder / "scratch", ignore_errors=True)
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
                delete_sequences(con, "runs/audit_sequences", audits=[name])
                for table in history.TABLES:
                    con.execute(f"DELETE FROM {table} WHERE audit = ?", [name])
    return dropped


def _shorten_journal(con: Connection) -> int:
    """Returns the number of the last run, which alone keeps its datasets' errors."""
    last = int(scalar(con, "SELECT coalesce(max(run_id), 0) FROM run_facts"))
    for table in ("step_facts", "run_facts"):
        con.execute(f"DELETE FROM {table} WHERE run_id <= ?", [last - KEPT_RUNS])
    con.execute(
        "UPDATE step_facts SET error = ? WHERE kind = 'dataset' AND outcome = 'failed' AND run_id < ?",
        [FORGOTTEN, last],
    )
    return last


def _delete_checkpoints(workspace: Workspace) -> None:
    with workspace.warehouse.read() as con:
        query = "SELECT details ->> 'checkpoint', state, stage FROM result_facts WHERE kind = 'model'"
        results = con.execute(query).fetchall()
    if any(state == "building" and stage.startswith("train") for _, state, stage in results):
        return  # an interrupted training has not recorded its folder yet
    for folder in workspace.folder("models").iterdir():
        if folder.name not in {checkpoint for checkpoint, *_ in results}:
            with ledger.open_ledger(workspace.warehouse) as opened:
                opened.forget_trained(folder.name)
            shutil.rmtree(folder)


def _rewrite(workspace: Workspace) -> None:
    warehouse = workspace.warehouse
    with workspace.scratch() as scratch, warehouse.connect(read_only=False) as con:
        copy = scratch / "compact.duckdb"
        shutil.rmtree(f"{warehouse.path}.tmp", ignore_errors=True)  # what a killed run had spilled
        con.execute("CHECKPOINT")  # leaves no log that could be replayed into the copy
        source = identifier(scalar(con, "SELECT current_database()"))
        con.execute(f"ATTACH {literal(str(copy))} AS attendb_compacted (BLOCK_SIZE {BLOCK_BYTES})")
        con.execute(f"COPY FROM DATABASE {source} TO attendb_compacted")
        con.execute("CHECKPOINT attendb_compacted")
        con.execute("DETACH attendb_compacted")
        with duckdb.connect(copy, read_only=True) as check:
            check.execute("SELECT count(*) FROM results")
        copy.replace(warehouse.path)
