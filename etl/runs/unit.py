"""One dataset, model, audit or ablation within a run: stages that are built if out of date, then shown at once."""

import logging
from collections.abc import Callable, Mapping, Sequence
from datetime import UTC, datetime

from attendb.etl.runs.journal import Journal, Step, label
from attendb.etl.runs.results import (
    Result,
    begin_result,
    complete_result,
    delete_results,
    results_of,
    set_parents,
)
from attendb.etl.runs.workspace import Workspace
from attendb.schema.queries import Connection

log = logging.getLogger("attendb")


class Unit:
    def __init__(self, workspace: Workspace, journal: Journal, kind: str, name: str) -> None:
        self.workspace, self.warehouse, self.study = workspace, workspace.warehouse, workspace.study
        self.kind, self.name, self.label = kind, name, label(kind, name)
        self.results: dict[str, Result] = {}
        """This run's results so far, by stage."""
        self.on_publish: list[Callable[[Connection], object]] = []
        """Work for the transaction that makes new results current, after the old ones are deleted."""
        self._journal = journal
        self._parents: dict[int, list[int]] = {}
        with self.warehouse.read() as con:
            self._stored = results_of(con, kind, name)
            self._stored_parents = set(
                con.execute("SELECT result_id, parent_id FROM parent_facts").fetchall()
            )

    @property
    def key(self) -> str:
        """Its place in the study, for messages."""
        return f"{self.kind}s.{self.name}"

    def stage(
        self,
        stage: str,
        build: Callable[[Result], object],
        *,
        config: object,
        inputs: Mapping[str, str] | None = None,
        after: Sequence[Result] = (),
        recorded: Mapping[str, str] | None = None,
        usable: Callable[[Result], bool] = lambda result: True,
        resume: bool = False,
        version: int = 1,
    ) -> Result:
        """The stage's result: the stored one if nothing that it depends on has changed, or else a new one.

        It depends on `config`, the hashes in `inputs`, the results in `after` and the seed. `recorded` hashes
        are kept as provenance but outdate nothing. `usable` can reject a stored result, say for a lost file.
        `build` writes its rows under `result.id`, in as many transactions as it likes. With `resume` it finds
        the rows of an interrupted attempt still there; otherwise it starts from none.
        Raise `version` when the stage comes to compute something else.
        """
        inputs = dict(inputs or {})
        upstream = [result.fingerprint for result in after]
        versioned = stage if version == 1 else f"{stage} {version}"
        fingerprint = self.workspace.digest(versioned, config, inputs, upstream, self.study.seed)
        same = [result for result in self._stored if result.fingerprint == fingerprint]
        parents = [result.id for result in after]
        step = Step(self.kind, self.name, stage)
        result = next((found for found in same if found.state != "building" and usable(found)), None)
        if result is not None:
            step.outcome = "reused"
            self._journal.record(step)
        else:
            log.info("%s: %s", self.label, stage, extra={"step": step})
            self.warehouse.let_go()
            with self._journal.working(step):
                result = next((found for found in same if resume and found.state == "building"), None)
                if result is None:
                    result = self._begin(stage, fingerprint, config, {**(recorded or {}), **inputs}, parents)
                build(result)
                with self.warehouse.write() as con:
                    step.n_rows = complete_result(con, result)
                result.state = "complete"
            message = "%s: %s done in %.1f s, %s rows"
            log.info(message, self.label, stage, step.seconds, f"{step.n_rows:,}", extra={"step": step})
        self.results[stage], self._parents[result.id] = result, parents
        return result

    def _begin(
        self, stage: str, fingerprint: str, config: object, inputs: Mapping[str, str], parents: list[int]
    ) -> Result:
        abandoned = [old.id for old in self._stored if old.stage == stage and old.state != "current"]
        self._stored = [old for old in self._stored if old.id not in abandoned]
        with self.warehouse.write() as con:
            delete_results(con, abandoned)
            result_id = begin_result(
                con,
                parents,
                kind=self.kind,
                name=self.name,
                stage=stage,
                fingerprint=fingerprint,
                created_at=datetime.now(UTC).replace(tzinfo=None),
                seed=self.study.seed,
                config=self.workspace.describe(config),
                inputs=self.workspace.describe(inputs),
            )
        return Result(result_id, stage, fingerprint)

    def publish(self) -> None:
        """Swap this run's results for the earlier ones in one transaction, so that views never mix the two."""
        kept = [result.id for result in self.results.values()]
        obsolete = [result.id for result in self._stored if result.id not in kept]
        links = {(child, parent) for child, parents in self._parents.items() for parent in parents}
        changed = obsolete or any(result.state != "current" for result in self.results.values())
        if not changed and links <= self._stored_parents:
            if kept:
                log.info("%s: up to date", self.label)
            return
        with self.warehouse.write() as con:
            delete_results(con, obsolete)
            con.execute(
                "UPDATE result_facts SET state = 'current' WHERE result_id IN (SELECT unnest(?))", [kept]
            )
            for result_id, parents in self._parents.items():  # a reused result's parent may have been rebuilt
                set_parents(con, result_id, parents)
            for work in self.on_publish:
                work(con)
