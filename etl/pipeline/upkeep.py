"""Keeping a warehouse lean: what a run does first, and compaction."""

import shutil
from dataclasses import dataclass

import duckdb

from attendb.analytics.disclosure import ledger
from attendb.etl.pipeline.migration import migrate_locked
from attendb.etl.pipeline.owner import claim
from attendb.etl.pipeline.plan import plan
from attendb.etl.pipeline.project import Project
from attendb.etl.pipeline.study import Study
from attendb.etl.release.checks import record_sizes
from attendb.etl.runs import SQL, Workspace
from attendb.etl.runs.erasure import delete_sequences, erase_departed
from attendb.etl.runs.journal import forget_errors, last_run
from attendb.etl.runs.lock import exclusive
from attendb.etl.runs.results import delete_results
from attendb.etl.spark.session import spark_upkeep
from attendb.schema.facts import fact
from attendb.schema.ownership import owned_by
from attendb.schema.queries import Connection, identifier, literal, scalar
from attendb.schema.warehouse import BLOCK_BYTES

KEPT_RUNS = 1000
FORGOTTEN = "The message was removed, since it could name a patient's file."


def prepare(project: Project) -> str | None:
    """Make the warehouse ready for new data, and return the format that it had. The caller holds the run lock."""
    warehouse = project.workspace.warehouse
    before = migrate_locked(warehouse)
    with warehouse.glance() as con:
        released = scalar(con, "SELECT count(*) FROM results WHERE kind = 'release'")
        unmeasured = released and not fact(con, "sizes")
    if unmeasured:
        with warehouse.write() as con:
            record_sizes(con, project.outline)
    return before


@dataclass(frozen=True)
class Compaction:
    bytes_before: int
    bytes_after: int
    dropped: list[str]
    """What was deleted because the study no longer names it."""


def compact(project: Project, prune: bool) -> Compaction:
    """Leave no trace of deleted rows or departed patients, in the warehouse or beside it."""
    workspace, warehouse, study = project.workspace, project.workspace.warehouse, project.study
    warehouse.is_current()  # refuse a missing warehouse rather than make one
    with exclusive(warehouse, "compact"), spark_upkeep(workspace):
        claim(workspace.path, warehouse)
        prepare(project)
        before = warehouse.path.stat().st_size
        with warehouse.write() as con:
            dropped = [*(_prune(con, study) if prune else []), *_erase_unnamed(con, study)]
            last = _shorten_journal(con)
        forget_errors(warehouse, FORGOTTEN, lambda run, step: step.kind == "dataset" and run.run_id < last)
        _delete_checkpoints(workspace)
        _erase_vectors(workspace)
        workspace.hash_cache.save()
        shutil.rmtree(warehouse.folder / "scratch", ignore_errors=True)
        _rewrite(workspace)
        return Compaction(before, warehouse.path.stat().st_size, dropped)


def _prune(con: Connection, study: Study) -> list[str]:
    query = "SELECT kind, name, list(result_id) FROM result_facts GROUP BY ALL ORDER BY ALL"
    named = plan(study)
    unnamed = [row for row in con.execute(query).fetchall() if row[:2] not in named]
    for kind, name, result_ids in unnamed:
        delete_results(con, result_ids)
        if kind == "model":
            con.execute("DELETE FROM score_history_facts WHERE model = ?", [name])
        if kind == "audit":
            delete_sequences(con, "audit = $audit", audit=name)
            for table in owned_by("audit"):
                con.execute(f"DELETE FROM {table} WHERE audit = ?", [name])
    return [f"{kind} {name}" for kind, name, _ in unnamed]


def _shorten_journal(con: Connection) -> int:
    """Returns the number of the last run, which alone keeps its datasets' errors."""
    last = last_run(con)
    for table in ("step_facts", "change_facts", "run_facts"):
        con.execute(f"DELETE FROM {table} WHERE run_id <= ?", [last - KEPT_RUNS])
    query = "UPDATE step_facts SET error = ? WHERE kind = 'dataset' AND outcome = 'failed' AND run_id < ?"
    con.execute(query, [FORGOTTEN, last])
    return last


def _erase_unnamed(con: Connection, study: Study) -> list[str]:
    """Remove the rows that no run would erase a patient from, since the study no longer names their source.

    Returns what went, in words.
    """
    named = {"dataset": study.datasets.keys(), "outcome": study.outcomes.keys()}
    stored = con.execute("SELECT result_id, kind, name, state FROM result_facts").fetchall()
    gone = {(kind, name) for _, kind, name, _ in stored if kind in named and name not in named[kind]}
    unfinished = [id_ for id_, kind, _, state in stored if kind == "dataset" and state != "current"]
    delete_results(con, [*unfinished, *(id_ for id_, kind, name, _ in stored if (kind, name) in gone)])
    SQL.run(con, "runs/outdate_orphans")
    audits = SQL.frame(con, "pipeline/unnamed_audits", named=list(study.audits))["audit"].to_list()
    delete_sequences(con, "list_contains($audits::VARCHAR[], audit)", audits=audits)
    query = "UPDATE result_facts SET fingerprint = '' WHERE kind = 'audit' AND list_contains(?, name)"
    con.execute(query, [audits])
    erase_departed(con, always=True)
    SQL.run(con, "pipeline/unused_tokens")
    return [*map(" ".join, sorted(gone)), *(f"sequences of the audit {name}" for name in audits)]


def _erase_vectors(workspace: Workspace) -> None:
    """Keep an encoder's cached vectors only for texts that the warehouse still holds."""
    folders = [folder for folder in (workspace.warehouse.folder / "vectors").glob("*") if folder.is_dir()]
    if not folders:
        return
    from attendb.etl.texts.tokens import tokenize
    from attendb.models.mirim.vector_cache import VectorCache, text_key

    with workspace.warehouse.read() as con:
        batches = con.execute("SELECT DISTINCT text, tokenizer FROM document_facts").to_arrow_reader(10_000)
        wanted = {
            text_key([x.text for x in tokenize(**row)]) for batch in batches for row in batch.to_pylist()
        }
    for folder in folders:
        VectorCache(folder).keep_only(wanted)


def _delete_checkpoints(workspace: Workspace) -> None:
    kept = set(workspace.warehouse.frame("SELECT folder FROM checkpoint_facts")["folder"])
    for folder in workspace.folder("models").iterdir():
        if folder.name not in kept:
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
