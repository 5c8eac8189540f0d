"""The stages that weigh G′ in other ways, and test each against chance. Neither needs the model."""

from functools import partial
from types import NoneType

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.analytics.queries import SQL
from attendb.analytics.verdict.scorings import weigh_edges
from attendb.etl.audit.evaluation import Evaluated, panel_consensus, store
from attendb.etl.audit.settings import Audit
from attendb.etl.experts.step import load_experts
from attendb.etl.runs.stage import Draft, Result, ResultOf, Stage
from attendb.etl.runs.unit import Unit

_TRIPLETS = ("analytics/audit_triplets", "analytics/pairs/*", "analytics/verdict/*")
LIFT = Stage("lift", NoneType, _TRIPLETS)
VERDICT = Stage("verdict", NoneType, _TRIPLETS)


def lift_stage(unit: Unit, audit: Audit, sequences: Result, subgraph: Result) -> Result:
    def build(draft: Draft) -> None:
        progress = partial(unit.workspace.progress, f"Weighing {unit.name} by lens")
        with unit.warehouse.read() as con:
            scorings = weigh_edges(con, sequences.id, subgraph.id, audit.aggregates, progress)
        store(unit, draft, [("scoring_facts", scorings)])

    return unit.stage(LIFT, build, config={"aggregates": audit.aggregates}, after=[sequences, subgraph])


def verdict_stage(
    unit: Unit,
    audit: Audit,
    sequences: Result,
    subgraph: Result,
    experts: Result,
    evaluation: ResultOf[Evaluated],
    lift: Result,
) -> Result:
    def build(draft: Draft) -> None:
        from attendb.analytics.verdict.findings import find
        from attendb.analytics.verdict.judgement import DOUBT
        from attendb.analytics.verdict.resampling import read_sample
        from attendb.analytics.verdict.subgraph import as_subgraph

        with unit.warehouse.read() as con:
            edges = SQL.frame(con, "verdict/edge_ids", subgraph=subgraph.id)
            scorings = con.execute("FROM scoring_facts WHERE result_id = ?", [lift.id]).pl()
            judged = as_subgraph(edges, scorings, evaluation.details.thresholds)
            loaded = load_experts(con, experts, subgraph)
            testable = any(not judged.obstacle(expert) for expert in loaded)
            sample = read_sample(con, sequences.id, edges, unit.settings.seed) if testable else None
        found = find(
            judged, [*loaded, *panel_consensus(audit, loaded)], sample, audit.resamples, unit.settings.seed
        )
        tables = {
            "verdict_facts": found.verdicts,
            "band_facts": found.bands,
            "baseline_evaluation_facts": found.baselines,
        }
        frames = [
            (table, pl.DataFrame(rows, infer_schema_length=None).fill_nan(None))
            for table, rows in tables.items()
        ]
        store(unit, draft, frames)
        for row in found.verdicts:
            if row.get("reason") == DOUBT and not row["consensus"]:
                draft.caution(
                    Topic.HUBS,
                    (f"Doubt the verdict `above chance` for the expert `{row['expert']}`. {DOUBT}"),
                    row["expert"],
                )
        if sample and sample.n_pathways < sample.n_cohort:
            draft.caution(
                Topic.RESAMPLED,
                (
                    f"The intervals come from a random {sample.n_pathways:,} of {sample.n_cohort:,} pathways, so they "
                    "tend to be wider than the whole cohort's would be. Every other figure uses all pathways."
                ),
            )

    return unit.stage(VERDICT, build, config={"resamples": audit.resamples}, after=[evaluation, lift])
