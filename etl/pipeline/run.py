"""A run: bring every unit of a study up to date, and let no failure stop the units that do not need it."""

import logging
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import duckdb

from attendb.analytics.disclosure import Key
from attendb.analytics.disclosure.control import note_ledger
from attendb.analytics.disclosure.ledger import ledger_mark
from attendb.errors import AttendbError, CheckError, InputError, StudyError, WarehouseBusyError, describe
from attendb.etl.pipeline.corrections import note_changes
from attendb.etl.pipeline.owner import claim
from attendb.etl.pipeline.plan import Plan, named, plan
from attendb.etl.pipeline.project import Project
from attendb.etl.pipeline.upkeep import prepare
from attendb.etl.release.checks import check_size
from attendb.etl.release.last_run import Outcome, announce
from attendb.etl.runs import Unit
from attendb.etl.runs.erasure import erase_departed
from attendb.etl.runs.journal import OF_THE_STUDY, Journal, Run, Step, label
from attendb.etl.runs.lock import exclusive
from attendb.etl.spark.session import spark_upkeep
from attendb.etl.terminal.findings import log_findings

log = logging.getLogger("attendb")

Failures = list[tuple[str, Exception]]


def run_study(project: Project, only: str | None = None, force: Sequence[str] = ()) -> Run:
    units, workspace, warehouse = plan(project.study, only), project.workspace, project.workspace.warehouse
    forced = {unit for name in force for unit in _one_named(units, name)}
    with exclusive(warehouse, "run"):
        claim(workspace.path, warehouse)
        with _announced(project, units):
            with spark_upkeep(workspace), warehouse.lingering():
                run, failures = _run(project, units, forced)
            if failures:
                message = "\n".join(f"{title}: {describe(error)}" for title, error in failures)
                raise _kind([error for _, error in failures])(message) from failures[0][1]
    return run


def _one_named(units: Plan, typed: str) -> set[Key]:
    """A model and its audit often share a name, and a slip would train the model again."""
    if len(found := named(units, typed, "--force")) > 1:
        choices = " or ".join(sorted(f"{kind}s.{name}" for kind, name in found))
        raise StudyError(f"--force: `{typed}` names more than one thing. Write {choices}.")
    return found


def _kind(errors: list[Exception]) -> type[AttendbError]:
    if any(isinstance(error, CheckError) for error in errors):
        return CheckError
    return InputError if all(isinstance(error, InputError) for error in errors) else AttendbError


@contextmanager
def _announced(project: Project, units: Plan) -> Iterator[None]:
    """Tell the release's readers how the block ended, unless it was not meant to publish."""
    if ("release", "release") not in units:
        yield
        return
    try:
        yield
    except BaseException as error:
        failed: Outcome = "check failed" if isinstance(error, CheckError) else "failed"
        try:
            announce(project.outline, failed if isinstance(error, Exception) else "interrupted")
        except AttendbError as further:  # the failure that came first is the one to report
            log.warning("release: not every reader was told that the run failed. %s", further)
        raise
    announce(project.outline, "done")


def _run(project: Project, units: Plan, forced: set[Key]) -> tuple[Run, Failures]:
    workspace, warehouse = project.workspace, project.workspace.warehouse
    journal = Journal.begin(warehouse, fresh=prepare(project) is None)
    shutil.rmtree(warehouse.folder / "scratch", ignore_errors=True)
    try:
        if workspace.new_ledger:
            note_ledger(warehouse, ledger_mark(warehouse, renew=True), replace=True)
        failures = _run_units(project, journal, units, forced)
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


def _run_units(project: Project, journal: Journal, units: Plan, forced: set[Key]) -> Failures:
    failures: Failures = []
    built: set[Key] = set()
    for (kind, name), needs in units.items():
        title = label(kind, name)
        reason = next((f"it needs the {label(*need)}" for need in needs if need not in built), None)
        if kind in OF_THE_STUDY and any(isinstance(error, CheckError) for _, error in failures):
            reason = "a check failed"
        if reason:
            step = Step(kind, name, None, "skipped", error=reason)
            journal.record(step)
            log.warning("%s: skipped, since %s", title, reason, extra={"step": step})
            continue
        try:
            unit = Unit(project.workspace, journal, kind, name)
            if (kind, name) in forced:
                unit.force()
            project.build(unit)
            check_size(unit, project.outline)
            note_changes(unit, journal.run.run_id)
            unit.publish()
            _repeat_cautions(unit)
            log_findings(unit.warehouse, kind, name)
            built.add((kind, name))
        except Exception as error:
            journal.fail(kind, name, describe(error))
            if isinstance(error, WarehouseBusyError):
                raise
            log.error("%s: failed; its earlier results stand", title, extra={"step": journal.run.steps[-1]})
            failures.append((title, error))
    return failures


def _repeat_cautions(unit: Unit) -> None:
    with unit.warehouse.glance() as con:
        query = "SELECT message FROM cautions WHERE kind = ? AND name = ? ORDER BY topic"
        messages = con.execute(query, [unit.kind, unit.name]).fetchall()
    for (message,) in messages:
        log.warning("%s: %s", unit.label, message)
