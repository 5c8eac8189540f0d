"""One dataset, model, audit or ablation within a run: stages that are built if out of date, then shown at once."""

import logging
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime

from attendb.errors import InputError
from attendb.etl.runs.files import Files
from attendb.etl.runs.journal import Journal, Step, label
from attendb.etl.runs.results import (
    Record,
    begin_result,
    complete_result,
    delete_results,
    records_of,
    set_parents,
)
from attendb.etl.runs.stage import D, Draft, Result, ResultOf, Stage, logic
from attendb.etl.runs.workspace import Workspace
from attendb.schema.facts import fact, set_fact
from attendb.schema.queries import Connection

log = logging.getLogger("attendb")


class Unit:
    def __init__(self, workspace: Workspace, journal: Journal | None, kind: str, name: str) -> None:
        """Without a `journal` nothing is built: a stage that is out of date raises an error."""
        self.workspace, self.warehouse, self.settings = workspace, workspace.warehouse, workspace.settings
        self.kind, self.name, self.label = kind, name, label(kind, name)
        self.key = f"{kind}s.{name}"
        """Its place in the study, for messages."""
        self.results: dict[str, Result] = {}
        """This run's results so far, by stage."""
        self.on_publish: list[Callable[[Connection], object]] = []
        """Work for the transaction that makes new results current, after the old ones are deleted."""
        self._journal = journal
        self._parents: dict[int, list[int]] = {}
        self._asked: dict[int, str] = {}
        self._stored: list[Record] = []
        self.forced = ""
        """Changes with each `--force`. It belongs in the key of every cache."""
        if self.warehouse.path.exists():
            with self.warehouse.glance() as con:
                self._stored, self.forced = (
                    records_of(con, kind, name),
                    fact(con, f"forced {self.label}") or "",
                )
                self._stored_parents = set(
                    con.execute("SELECT result_id, parent_id FROM parent_facts").fetchall()
                )

    def force(self) -> None:
        """Outdate all that it has stored. If this run fails, the next goes on from where it stopped."""
        self.forced += "!"
        with self.warehouse.write() as con:
            set_fact(con, f"forced {self.label}", self.forced)

    def earlier(self, stage: Stage[D]) -> list[ResultOf[D]]:
        """Its finished results of `stage` that today's logic made, from which a new one may take rows."""
        wanted = (stage.name, self._logic(stage))
        found = (old for old in self._stored if (old.stage, old.logic) == wanted and old.state != "building")
        return [stage.read(old, old.details) for old in found]

    def _logic(self, stage: Stage[D]) -> str:
        return logic(*stage.sql, version=stage.version) + self.forced

    def stage(
        self,
        stage: Stage[D],
        build: Callable[[Draft], D],
        *,
        config: object,
        files: Files | None = None,
        inputs: Mapping[str, str] | None = None,
        after: Sequence[Result] = (),
        asked: object = None,
        former: object = None,
        recorded: Mapping[str, str] | None = None,
        usable: Callable[[D], bool] = lambda details: True,
        resume: bool = False,
    ) -> ResultOf[D]:
        """The stage's result: the stored one if nothing that it depends on has changed, or else a new one.

        It depends on its SQL and version, `config`, `files`, the hashes in `inputs`, the results in `after` and the
        seed. With `asked`, the part of `config` that the user typed, a new default of ours outdates nothing.
        Format 0001 did not keep that, so `former` is `config` under the defaults that it had.
        `recorded` hashes are kept as provenance only. `usable` can reject a stored result, say for a lost file.
        `build` writes its rows under the draft's id, in as many transactions as it likes. With `resume` it finds
        the rows of an interrupted attempt still there; otherwise it starts from none.
        """
        how, inputs = self._logic(stage), {**(files.hashes if files else {}), **(inputs or {})}
        causes = (inputs, [result.fingerprint for result in after], self.settings.seed)
        fingerprint, typed, before = (
            self.workspace.digest(stage.name + how, keys, *causes) for keys in (config, asked, former)
        )
        same = [
            old
            for old in self._stored
            if old.fingerprint == fingerprint
            or (old.fingerprint and (old.asked or old.fingerprint) in (typed, before))
        ]
        finished = (stage.read(old, old.details) for old in same if old.state != "building")
        result = next((old for old in finished if usable(old.details)), None)
        step, parents = Step(self.kind, self.name, stage.name, "reused"), [parent.id for parent in after]
        if result is None:
            if self._journal is None:
                raise InputError(
                    f"The {self.label} has no result yet, or its settings or files have changed since. "
                    f"Run `attendb run {self.workspace.path}` first."
                )
            step.outcome = "running"
            log.info("%s: %s", self.label, stage.name, extra={"step": step})
            with self._journal.working(step):
                begun = (old.id for old in same if resume and old.state == "building")
                record = {"fingerprint": fingerprint, "logic": how, "config": self.workspace.describe(config)}
                record["inputs"] = self.workspace.describe({**(recorded or {}), **inputs})
                draft = Draft(next(begun, 0) or self._begin(stage.name, parents, record), fingerprint, how)
                result = ResultOf(draft.id, fingerprint, (files.guard(build) if files else build)(draft))
                with self.warehouse.write() as con:
                    step.n_rows = complete_result(con, draft, result.details)
            message = "%s: %s done in %.1f s, %s rows"
            log.info(message, self.label, stage.name, step.seconds, f"{step.n_rows:,}", extra={"step": step})
        elif self._journal:
            self._journal.record(step)
        self.results[stage.name], self._parents[result.id] = result, parents
        if asked is not None:
            self._asked[result.id] = typed
        return result

    def _begin(self, stage: str, parents: list[int], record: Mapping[str, str]) -> int:
        abandoned = [old.id for old in self._stored if old.stage == stage and old.state != "current"]
        self._stored = [old for old in self._stored if old.id not in abandoned]
        now = datetime.now(UTC).replace(tzinfo=None)
        with self.warehouse.write() as con:
            delete_results(con, abandoned)
            result_id = begin_result(
                con,
                kind=self.kind,
                name=self.name,
                stage=stage,
                created_at=now,
                seed=self.settings.seed,
                **record,
            )
            set_parents(con, result_id, parents)
        return result_id

    def publish(self) -> None:
        """Swap this run's results for the earlier ones in one transaction, so that views never mix the two."""
        kept = {result.id: ("current", self._asked.get(result.id)) for result in self.results.values()}
        links = {(child, parent) for child, parents in self._parents.items() for parent in parents}
        if kept == {old.id: (old.state, old.asked) for old in self._stored} and links <= self._stored_parents:
            if kept:
                log.info("%s: up to date", self.label)
            return
        with self.warehouse.write() as con:
            delete_results(con, [old.id for old in self._stored if old.id not in kept])
            for result_id, values in kept.items():
                con.execute(
                    "UPDATE result_facts SET state = ?, asked = ? WHERE result_id = ?", [*values, result_id]
                )
                set_parents(con, result_id, self._parents[result_id])  # a reused result's parent may be new
            for work in self.on_publish:
                work(con)
