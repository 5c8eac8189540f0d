"""The stage that asks the model about new and changed pathways. The others keep their rows and sums."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import polars as pl

from attendb.analytics import queries
from attendb.errors import StudyError
from attendb.etl.effects.asker import BLOCK, CHUNK_PATHWAYS, Asker
from attendb.etl.effects.settings import Effects
from attendb.etl.inference.inferrer import infer_here
from attendb.etl.inference.store import Chunk
from attendb.etl.predictions.abilities import CanBeAsked
from attendb.etl.runs import SQL, Draft, Result, ResultOf, Stage, Unit
from attendb.etl.spark.inference import frames_on_spark
from attendb.etl.spark.settings import Spark
from attendb.etl.tasks import Case, CaseFile, Task
from attendb.etl.tasks.ages import age_bands
from attendb.schema.queries import Connection, append, execute, scalar

if TYPE_CHECKING:
    from attendb.analytics.effects.data_effect import Scale

MOST_PAIRS = 25_000_000
FEWEST_MERGED = 2_000_000
OF_A_PATHWAY = ("effect_member_facts", "landmark_facts", "landmark_answer_facts", "effect_row_facts")


@dataclass(frozen=True)
class Inferred:
    capture: str
    """Hashes all that a pathway's rows depend on, but the pathway."""
    scale: "Scale"
    targets: Sequence[str]
    references: Mapping[str, str]
    kinds: Sequence[Sequence[str]]
    """For a softmax, the labels that share each probability."""
    n_inferred: int = 0

    @property
    def blocks(self) -> list[Sequence[str]]:
        return [self.targets[start : start + BLOCK] for start in range(0, len(self.targets), BLOCK)]


INFERENCE = Stage("inference", Inferred, resumes=True)


@dataclass(frozen=True)
class Analysis:
    """A model with the pathways that it is asked about. It is loaded only if a stage needs it."""

    key: str
    spec: Effects
    stored: CanBeAsked
    task: Task
    cohort: Result
    cluster: Spark | None

    @cached_property
    def asker(self) -> Asker:
        spec, model, task = self.spec, self.stored.load(), self.task
        outputs = task.outputs_of(model, self.stored.labels)
        if spec.targets:
            named = task.named_outputs(f"{self.key}.targets", spec.targets, outputs)
            outputs = replace(outputs, targets=named)
        if not outputs.targets:
            raise StudyError(
                f"{self.key}: the model predicts none of the dataset's codes. Check that the dataset's `codes` spells "
                "them as the model's vocabulary does."
            )
        codes = set(task.vocabulary()["code"])
        if len(codes) * len(outputs.targets) > MOST_PAIRS:
            raise StudyError(
                f"{self.key}: {len(codes):,} codes and {len(outputs.targets):,} targets make over {MOST_PAIRS:,} "
                "pairs. Name the `targets` that matter."
            )
        for token in (x for levels in spec.exclusive for x in levels if codes and x not in codes):
            raise StudyError(
                f"{self.key}.exclusive: no history holds `{token}`. The view `codes` has the tokens."
            )
        return Asker(
            model,
            outputs,
            task.references([*model.exclusive, *spec.exclusive]),
            partial(task.landmarks, age=spec.age),
            bool(spec.targets) or not outputs.can_be_held,
            task.workspace.settings.seed,
            age_bands(spec.age_bands).rows(),
            spec.batch_size,
            {},
        )

    @cached_property
    def left_out(self) -> pl.DataFrame:
        return self.task.left_out(self.stored.splits)

    def means(self, inferred: Result, block: int) -> pl.DataFrame:
        """The rows of means.sql."""
        bound = {"left_out": self.left_out, "min_pathways": self.spec.min_pathways}
        return self.task.query(queries.SQL.text("effects/means"), result=inferred.id, block=block, **bound)

    def infer(
        self, unit: Unit, stage: Stage[Inferred] = INFERENCE, other: Result | None = None
    ) -> ResultOf[Inferred]:
        """With `other`, only about the pathways that it has too."""
        cohorts = [self.cohort, other or self.cohort]
        ids = {"cohort": cohorts[0].id, "other": cohorts[1].id, "dataset": self.task.dataset.id}
        config = self.spec.model_dump(include={"model", "targets", "landmark", "exclusive", "age_bands"})
        config |= {"reading": self.stored.reading, "forced": self.stored.forced}

        def build(draft: Draft) -> Inferred:
            asker = self.asker
            targets, kinds = asker.outputs.targets, [sorted(kind) for kind in asker.kinds]
            causes = (self.stored.weights_hash, self.task.name, asker.seed, targets, asker.references, kinds)
            capture = unit.workspace.digest({**config, "model": None}, *causes)
            scale: Scale = "rate" if asker.model.rates else "probability" if kinds else "odds"
            inferred = Inferred(capture, scale, targets, asker.references, kinds)
            earlier = [old.id for old in unit.earlier(stage, lambda old: old.capture == capture)]
            with unit.warehouse.write() as con:
                execute(con, f"CREATE TEMP TABLE present AS {SQL.text('effects/pathways')}", ids)
                query = "SELECT count(*) FROM effect_pathway_facts WHERE result_id = $id"
                if earlier and not scalar(con, query, id=draft.id):
                    _carry(con, earlier[-1], draft.id)
                query = """
                    CREATE TEMP TABLE pending AS FROM present
                    ANTI JOIN (FROM effect_pathway_facts WHERE result_id = ? AND NOT leaving) USING (pathway_id)"""
                con.execute(query, [draft.id])
                marks = {row[0]: row[1:] for row in con.execute("FROM pending").fetchall()}
                query = "FROM cohort_facts SEMI JOIN pending USING (pathway_id) WHERE result_id = $cohort"
                pending = execute(con, query, ids).pl().sort("pathway_id", "sequence_id")
            logging.getLogger("attendb").info("%s: %s pathways to infer", unit.label, f"{len(marks):,}")
            writer = _Writer(unit, draft.id)
            writer.take_out_leavers(asker)
            if marks:
                starts = [*pending["pathway_id"].is_first_distinct().arg_true(), len(pending)]
                run = partial(frames_on_spark, self.cluster) if self.cluster else infer_here
                with self.task.member_cases(pending) as cases:
                    pathways = _ByPathway(cases.path, len(marks), cases.parse, starts)
                    run(unit, replace(asker, marks=marks), pathways, writer.store)
            writer.merge()
            return replace(inferred, n_inferred=len(marks))

        inputs = {"weights": self.stored.weights_hash}
        return unit.stage(stage, build, config=config, inputs=inputs, after=cohorts[: 1 + bool(other)])


@dataclass(frozen=True)
class _ByPathway(CaseFile):
    """Counts pathways rather than cases, so that no slice cuts one in two."""

    starts: Sequence[int]

    def read(self, start: int, stop: int) -> Iterator[Case]:
        return super().read(self.starts[start], self.starts[min(stop, self.count)])


def _carry(con: Connection, old: int, new: int) -> None:
    """Copy what an earlier result has of the `present` pathways, unless taking the rest out would cost more."""
    query = """
        CREATE TEMP TABLE carried AS
        SELECT f.* REPLACE ($new AS result_id, p.pathway_id IS NULL AS leaving) FROM effect_pathway_facts AS f
        LEFT JOIN present AS p USING (pathway_id, content, stamp)
        WHERE f.result_id = $old AND (p.pathway_id IS NOT NULL OR f.input IS NOT NULL)"""
    ids = {"old": old, "new": new}
    execute(con, query, ids)
    if scalar(con, "SELECT 2 * count(*) FILTER (leaving) < count(*) FROM carried"):
        con.execute("INSERT INTO effect_pathway_facts FROM carried")
        staying = "AND pathway_id IN (SELECT pathway_id FROM carried WHERE NOT leaving)"
        for table in (*OF_A_PATHWAY, "effect_sum_facts"):
            query = f"INSERT INTO {table} SELECT * REPLACE ($new AS result_id) FROM {table} WHERE result_id = $old"
            execute(con, f"{query} {staying}" if table in OF_A_PATHWAY else query, ids)


@dataclass
class _Writer:
    unit: Unit
    result: int
    n_merged: int = 0
    n_unmerged: int = 0

    def store(self, chunk: Chunk, leavers: Sequence[str] = ()) -> int:
        """Returns how many pathways it added."""
        with self.unit.warehouse.write() as con:
            for table, rows in chunk.items():
                append(con, table, rows, self.result)
            query = "DELETE FROM effect_pathway_facts WHERE result_id = ? AND leaving AND list_contains(?, pathway_id)"
            if leavers:
                con.execute(query, [self.result, leavers])
        self.n_unmerged += len(chunk.get("effect_sum_facts", ()))
        if self.n_unmerged > max(self.n_merged, FEWEST_MERGED):
            self.merge()
        return len(chunk.get("effect_pathway_facts", ()))

    def take_out_leavers(self, asker: Asker) -> None:
        """A sum cannot tell whose part is what, so the model is asked about each once more."""
        query = "SELECT pathway_id, input FROM effect_pathway_facts WHERE result_id = ? AND leaving LIMIT ?"
        while True:
            with self.unit.warehouse.glance() as con:
                stored = con.execute(query, [self.result, CHUNK_PATHWAYS]).fetchall()
            if not stored:
                return
            for leavers, chunk in asker.undoing(stored):
                self.store(chunk, leavers)

    def merge(self) -> None:
        """Leave one row for each sum that someone is still in, so that their space does not grow with the patients."""
        query = "SELECT DISTINCT block FROM effect_sum_facts WHERE result_id = $id"
        parts = "FROM effect_sum_facts WHERE result_id = $id AND block = $block"
        sums = f"SELECT * EXCLUDE (n, total), sum(n) AS n, sum(total) AS total {parts} GROUP BY ALL"
        self.n_merged = self.n_unmerged = 0
        for block in self.unit.warehouse.frame(query, id=self.result)["block"]:
            bound = {"id": self.result, "block": block}
            with self.unit.warehouse.write() as con:
                execute(con, f"CREATE OR REPLACE TEMP TABLE merged AS {sums} HAVING sum(n) <> 0", bound)
                execute(con, f"DELETE {parts}", bound)
                self.n_merged += scalar(con, "INSERT INTO effect_sum_facts BY NAME FROM merged")
