"""A run: bring every unit of a study up to date, and let no failure stop the units that do not need it."""

import logging
import shutil

import duckdb

from attendb.errors import AttendbError, InputError, WarehouseBusyError
from attendb.etl.runs.journal import Journal, Run, Step, label
from attendb.etl.runs.lock import exclusive
from attendb.etl.runs.plan import Key, Task, plan, step_module
from attendb.etl.runs.unit import Unit
from attendb.etl.runs.workspace import Workspace
from attendb.etl.spark.folder import spark_upkeep
from attendb.etl.upkeep import erase_departed

log = logging.getLogger("attendb")


def run_study(workspace: Workspace, only: str | None = None) -> Run:
    tasks = plan(workspace.study, only)
    warehouse = workspace.warehouse
    with exclusive(warehouse, "run"), spark_upkeep(workspace), warehouse.lingering():
        journal = Journal.begin(warehouse, fresh=warehouse.prepare() is None)
        shutil.rmtree(warehouse.folder / "scratch", ignore_errors=True)
        try:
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
    if failures:
        kind = InputError if all(isinstance(error, InputError) for _, error in failures) else AttendbError
        raise kind("\n".join(f"{title}: {_describe(error)}" for title, error in failures)) from failures[0][1]
    return journal.run


def _run_tasks(workspace: Workspace, journal: Journal, tasks: list[Task]) -> list[tuple[str, Exception]]:
    failures: list[tuple[str, Exception]] = []
    unavailable: set[Key] = set()
    for task in tasks:
        title = label(task.kind, task.name)
        if missing := next((need for need in task.needs if need in unavailable), None):
            reason = f"it needs the {missing[0]} `{missing[1]}`"
            step = Step(task.kind, task.name, None, "skipped", error=reason)
            journal.record(step)
            log.warning("%s: skipped, since %s", title, reason, extra={"step": step})
            unavailable.add((task.kind, task.name))
            continue
        try:
            workspace.warehouse.keep_open()
            unit = Unit(workspace, journal, task.kind, task.name)
            step_module(task.module).build(unit, task.spec)
            unit.publish()
            _repeat_cautions(unit)
        except Exception as error:
            journal.fail(task.kind, task.name, _describe(error))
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


def _describe(error: Exception) -> str:
    return str(error) if isinstance(error, AttendbError) else f"{type(error).__name__}: {error}"
