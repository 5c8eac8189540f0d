"""The stages that weigh G′ in other ways, and test each against chance. Neither needs the model."""

from functools import partial

import polars as pl

from attendb.analytics.queries import SQL
from attendb.analytics.verdict.scorings import weigh_edges
from attendb.etl.audit.evaluation import store
from attendb.etl.audit.settings import Audit
from attendb.etl.experts.step import load_experts, panel_consensus
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit


def lift_stage(unit: Unit, audit: Audit, sequences: Result, subgraph: Result) -> Result:
    def build(result: Result) -> None:
        progress = partial(unit.workspace.progress, f"Weighing {unit.name} by lens")
        with unit.warehouse.read() as con:
            scorings = weigh_edges(con, sequences.id, subgraph.id, audit.aggregates, progress)
        store(unit, result, [("scoring_facts", scorings)])

    return unit.stage("lift", build, config={"aggregates": audit.aggregates}, after=[sequences, subgraph])


def verdict_stage(unit: Unit, audit: Audit, sequences: Result) -> Result:
    subgraph, experts, evaluation, lift = (
        unit.results[stage] for stage in ("subgraph", "experts", "evaluation", "lift")
    )

    def build(result: Result) -> None:
        from attendb.analytics.verdict.findings import find
        from attendb.analytics.verdict.judgement import DOUBT
        from attendb.analytics.verdict.resampling import read_sample
        from attendb.analytics.verdict.subgraph import as_subgraph

        with unit.warehouse.read() as con:
            edges = SQL.frame(con, "verdict/edge_ids", subgraph=subgraph.id)
            scorings = con.execute("FROM scoring_facts WHERE result_id = ?", [lift.id]).pl()
            judged = as_subgraph(edges, scorings, evaluation.details["thresholds"])
            loaded = load_experts(con, experts, subgraph)
            testable = any(not judged.obstacle(expert) for expert in loaded)
            sample = read_sample(con, sequences.id, edges, unit.study.seed) if testable else None
        found = find(
            judged, [*loaded, *panel_consensus(audit, loaded)], sample, audit.resamples, unit.study.seed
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
        store(unit, result, frames)
        for row in found.verdicts:
            if row.get("reason") == DOUBT and not row["consensus"]:
                result.cautions[f"hubs {row['expert']}"] = (
                    f"Doubt the verdict `above chance` for the expert `{row['expert']}`. {DOUBT}"
                )
        if sample and sample.n_pathways < sample.n_cohort:
            result.cautions["resampled"] = (
                f"The intervals come from a random {sample.n_pathways:,} of {sample.n_cohort:,} pathways, so they "
                "tend to be wider than the whole cohort's would be. Every other figure uses all pathways."
            )

    return unit.stage("verdict", build, config={"resamples": audit.resamples}, after=[evaluation, lift])
