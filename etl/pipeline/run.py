"""A run: bring every unit of a study up to date, and let no failure stop the units that do not need it."""

import logging
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

import duckdb

from attendb.analytics.disclosure.control import note_ledger
from attendb.analytics.disclosure.ledger import open_ledger
from attendb.errors import AttendbError, CheckError, InputError, WarehouseBusyError, describe
from attendb.etl.pipeline.owner import claim
from attendb.etl.pipeline.plan import Key, Task, plan, step_module
from attendb.etl.release.checks import check_size
from attendb.etl.release.last_run import Outcome, announce
from attendb.etl.runs.erasure import erase_departed
from attendb.etl.runs.journal import Journal, Run, Step, label
from attendb.etl.runs.lock import exclusive
from attendb.etl.runs.unit import Unit
from attendb.etl.runs.workspace import Workspace
from attendb.etl.spark.folder import spark_upkeep
from attendb.etl.upkeep import prepare

log = logging.getLogger("attendb")

Failures = list[tuple[str, Exception]]


def run_study(workspace: Workspace, only: str | None = None) -> Run:
    tasks = plan(workspace.study, only)
    warehouse = workspace.warehouse
    with exclusive(warehouse, "run"):
        claim(workspace.path, warehouse)
        with _announced(workspace, tasks):
            with spark_upkeep(workspace), warehouse.lingering():
                run, failures = _run(workspace, tasks)
            if failures:
                message = "\n".join(f"{title}: {describe(error)}" for title, error in failures)
                raise _kind([error for _, error in failures])(message) from failures[0][1]
    return run


def _kind(errors: list[Exception]) -> type[AttendbError]:
    if any(isinstance(error, CheckError) for error in errors):
        return CheckError
    return InputError if all(isinstance(error, InputError) for error in errors) else AttendbError


@contextmanager
def _announced(workspace: Workspace, tasks: list[Task]) -> Iterator[None]:
    """Tell the release's readers how the block ended, unless it was not meant to publish."""
    if tasks[-1].kind != "release":
        yield
        return
    try:
        yield
    except BaseException as error:
        failed: Outcome = "check failed" if isinstance(error, CheckError) else "failed"
        try:
            announce(workspace, failed if isinstance(error, Exception) else "interrupted")
        except AttendbError as further:  # the failure that came first is the one to report
            log.warning("release: not every reader was told that the run failed. %s", further)
        raise
    announce(workspace, "done")


def _run(workspace: Workspace, tasks: list[Task]) -> tuple[Run, Failures]:
    warehouse = workspace.warehouse
    journal = Journal.begin(warehouse, fresh=prepare(workspace) is None)
    shutil.rmtree(warehouse.folder / "scratch", ignore_errors=True)
    try:
        if workspace.new_ledger:
            with open_ledger(warehouse) as ledger:
                ledger.renew()
                mark = ledger.mark()
            note_ledger(warehouse, mark, replace=True)
        failures = _run_tasks(workspace, journal, tasks)
    except BaseException as error:
        journal.end("failed" if isinstance(error, Exception) else "interrupted")
        raise
    finally:
        warehouse.let_go()
    journal.end("failed" if failures else "done")
    try:
        workspace.hash_cache.save()
        with warehouse.write() as con:
            erase_departed(con)
            journal.store(con)
    except (OSError, duckdb.Error) as error:  # on a full disk, still report the failure that came first
        failures.append((f"warehouse {warehouse.path}", error))
    return journal.run, failures


def _run_tasks(workspace: Workspace, journal: Journal, tasks: list[Task]) -> Failures:
    failures: Failures = []
    unavailable: set[Key] = set()
    for task in tasks:
        title = label(task.kind, task.name)
        reason = next((f"it needs the {label(*need)}" for need in task.needs if need in unavailable), None)
        if task.kind in ("checks", "release") and any(isinstance(error, CheckError) for _, error in failures):
            reason = "a check failed"
        if reason:
            step = Step(task.kind, task.name, None, "skipped", error=reason)
            journal.record(step)
            log.warning("%s: skipped, since %s", title, reason, extra={"step": step})
            unavailable.add((task.kind, task.name))
            continue
        try:
            unit = Unit(workspace, journal, task.kind, task.name)
            step_module(task.module).build(unit, task.spec)
            check_size(unit)
            unit.publish()
            _repeat_cautions(unit)
        except Exception as error:
            journal.fail(task.kind, task.name, describe(error))
            if isinstance(error, WarehouseBusyError):
                raise
            log.error("%s: failed; its earlier results stand", title, extra={"step": journal.run.steps[-1]})
            failures.append((title, error))
            unavailable.add((task.kind, task.name))
    return failures


def _repeat_cautions(unit: Unit) -> None:
    with unit.warehouse.read() as con:
        query = "SELECT message FROM cautions WHERE kind = ? AND name = ? ORDER BY topic"
        messages = con.execute(query, [unit.kind, unit.name]).fetchall()
    for (message,) in messages:
        log.warning("%s: %s", unit.label, message)
