"""One dataset, model, audit or ablation within a run: stages that are built if out of date, then shown at once."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from attendb.errors import InputError
from attendb.etl.runs import results
from attendb.etl.runs.files import Files
from attendb.etl.runs.journal import Journal, Step, label
from attendb.etl.runs.results import Record
from attendb.etl.runs.stage import D, Draft, Result, ResultOf, Stage, TrainingRequest, all_sql, logic
from attendb.etl.runs.workspace import Workspace
from attendb.schema.facts import fact, set_fact
from attendb.schema.queries import Connection, append, recording_sql

if TYPE_CHECKING:
    import polars as pl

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
        self.before_publish: list[Callable[[Connection], object]] = []
        self.on_publish: list[Callable[[Connection], object]] = []
        """Work for the transaction that makes new results current, before and after the old ones are deleted."""
        self._journal = journal
        self._parents: dict[int, list[int]] = {}
        self._typed: dict[int, str] = {}
        self._versions: dict[str, int] = {}
        self._inherited: set[str] = set()
        self._stored: list[Record] = []
        self.forced = ""
        """Changes with each `--force`. It belongs in the key of every cache."""
        if self.warehouse.path.exists():
            with self.warehouse.glance() as con:
                self._stored = results.records_of(con, kind, name)
                self.forced = fact(con, f"forced {self.label}") or ""

    def force(self) -> None:
        """Outdate all that it has stored. If this run fails, the next goes on from where it stopped."""
        self.forced += "!"
        with self.warehouse.write() as con:
            set_fact(con, f"forced {self.label}", self.forced)

    def earlier(self, stage: Stage[D], same: Callable[[D], bool] = lambda details: True) -> list[ResultOf[D]]:
        """Its finished results of `stage` that today's logic made, and whose details are the `same` where it matters.

        The result that is being built may take rows from them, and so it rests on their SQL too.
        """
        found = []
        for old in self._stored:
            finished = old.stage == stage.name and old.state != "building"
            if finished and old.logic == self._logic(stage, old.sql):
                result = stage.read(old, old.details)
                if same(result.details):
                    found.append(result)
                    self._inherited.update(old.sql)
        return found

    def same_logic(self, stage: str) -> list[int]:
        """The stored results of a stage of this run whose SQL and version are today's, whether forced or not."""
        version = self._versions[stage]
        stored = (old for old in self._stored if old.stage == stage)
        return [old.id for old in stored if (old.logic or "").rstrip("!") == logic(old.sql, version)]

    def _logic(self, stage: Stage[D], sql: Sequence[str]) -> str:
        return logic(sql, stage.version) + self.forced

    def stage(
        self,
        stage: Stage[D],
        build: Callable[[Draft], D],
        *,
        config: object,
        files: Files | None = None,
        inputs: Mapping[str, str] | None = None,
        after: Sequence[Result] = (),
        usable: Callable[[D], bool] = lambda details: True,
        request: TrainingRequest | None = None,
    ) -> ResultOf[D]:
        """The stage's result: the stored one if nothing that it depends on has changed, or else a new one.

        It depends on the SQL that it read, its version, `config`, `files`, the hashes in `inputs`, the results in
        `after` and the seed. `usable` can reject a stored result, say for a lost file. `build` writes its rows under
        the draft's id, in as many transactions as it likes.
        """
        inputs = {**(files.hashes if files else {}), **(inputs or {})}
        causes = (inputs, [result.fingerprint for result in after], self.settings.seed)

        def fingerprint(sql: Sequence[str], keys: object = config) -> str:
            return self.workspace.digest(stage.name + self._logic(stage, sql), keys, *causes)

        typed = [fingerprint([], keys) for keys in (request.typed, request.first_format)] if request else []
        same = [
            old
            for old in self._stored
            if old.stage == stage.name
            and old.fingerprint
            and (old.fingerprint == fingerprint(old.sql) or (old.typed or old.fingerprint) in typed)
        ]
        finished = (stage.read(old, old.details) for old in same if old.state != "building")
        result = next((old for old in finished if usable(old.details)), None)
        parents = sorted({parent.id for parent in after})
        if result is None:
            sources = {"dataset": request.dataset, **inputs} if request else inputs
            described = {
                "config": self.workspace.describe(config),
                "inputs": self.workspace.describe(sources),
            }
            begun = next((old.id for old in same if stage.resumes and old.state == "building"), None)
            guarded = files.guard(build) if files else build
            result = self._build(stage, guarded, fingerprint, begun, parents, described)
        elif self._journal:
            self._journal.record(Step(self.kind, self.name, stage.name, "reused"))
        self._versions[stage.name] = stage.version
        self.results[stage.name], self._parents[result.id] = result, parents
        if request and request.typed is not None:
            self._typed[result.id] = typed[0]
        return result

    def _build(
        self,
        stage: Stage[D],
        build: Callable[[Draft], D],
        fingerprint: Callable[[Sequence[str]], str],
        begun: int | None,
        parents: list[int],
        described: dict[str, str],
    ) -> ResultOf[D]:
        """`begun` is the id of an interrupted result. Without one, a new result is `described`."""
        if self._journal is None:
            raise InputError(
                f"The {self.label} has no result yet, or its settings or files have changed since. "
                f"Run `attendb run {self.workspace.path}` first."
            )

        def made_with(sql: Sequence[str]) -> dict[str, str]:
            return {"fingerprint": fingerprint(sql), "logic": self._logic(stage, sql), "sql": json.dumps(sql)}

        step = Step(self.kind, self.name, stage.name)
        log.info("%s: %s", self.label, stage.name, extra={"step": step})
        with self._journal.working(step), recording_sql() as read:
            # Nothing tells what an interrupted attempt has read, so it rests on all the SQL that there is.
            self._inherited = set(all_sql() if begun else ())
            record = described | made_with(all_sql() if stage.resumes else [])
            draft = Draft(begun or self._begin(stage.name, parents, record), fingerprint([]))
            details = build(draft)
            made = made_with([] if stage.trains else sorted(self._inherited | read))
            with self.warehouse.write() as con:
                step.n_rows = results.complete_result(con, draft, details, made)
        message = "%s: %s done in %.1f s, %s rows"
        log.info(message, self.label, stage.name, step.seconds, f"{step.n_rows:,}", extra={"step": step})
        return ResultOf(draft.id, made["fingerprint"], details)

    def _begin(self, stage: str, parents: list[int], record: Mapping[str, str]) -> int:
        abandoned = [old.id for old in self._stored if old.stage == stage and old.state != "current"]
        self._stored = [old for old in self._stored if old.id not in abandoned]
        own = {"kind": self.kind, "name": self.name, "stage": stage, "seed": self.settings.seed}
        with self.warehouse.write() as con:
            results.delete_results(con, abandoned)
            return results.begin_result(con, parents, **own, **record)

    def store(self, draft: Draft, **tables: "pl.DataFrame") -> None:
        """Add rows to a result, each under the name of its table, in one transaction."""
        with self.warehouse.write() as con:
            for table, rows in tables.items():
                append(con, table, rows, draft.id)

    def publish(self) -> None:
        """Swap this run's results for the earlier ones in one transaction, so that views never mix the two."""
        kept = {x.id: ("current", self._typed.get(x.id), self._parents[x.id]) for x in self.results.values()}
        stored = {old.id: (old.state, old.typed, old.parents) for old in self._stored}
        if kept == stored:
            if kept:
                log.info("%s: up to date", self.label)
            return
        with self.warehouse.write() as con:
            for work in self.before_publish:
                work(con)
            results.delete_results(con, list(stored.keys() - kept.keys()))
            for result_id, (_, typed, parents) in kept.items():
                results.make_current(con, result_id, typed, parents)
            for work in self.on_publish:
                work(con)
