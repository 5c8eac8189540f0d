"""The stages that score G′ and G against the experts, and against chance. igraph loads only if one is built."""

from functools import partial
from types import NoneType

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.analytics.experts import PAIR, Expert, consensus
from attendb.analytics.verdict.scorings import ATTENTION, subgraph_edges, weigh_edges
from attendb.etl.audit.settings import Audit
from attendb.etl.experts.step import load_experts
from attendb.etl.runs import Draft, Result, Stage, Unit
from attendb.schema.queries import scalar

CODES_NAMED = 12
_TOKENS = """
    SELECT token FROM token_median_facts WHERE result_id = $graph
    UNION SELECT unnest([source, target]) FROM global_edge_facts WHERE result_id = $graph"""
LIFT = Stage("lift", NoneType)
VERDICT = Stage("verdict", NoneType, version=2)
EVALUATION = Stage("evaluation", NoneType, version=2)
COMPONENTS = Stage("components", NoneType, version=2)


def panel_consensus(audit: Audit, experts: list[Expert], edges: pl.DataFrame) -> list[Expert]:
    return consensus([expert for expert in experts if audit.on_panel(expert.name)], edges)


def _unmatched(expert: Expert, known: set[str], min_pathways: int) -> str | None:
    named = {*expert.pairs["source"], *expert.pairs["target"]}
    if not (codes := sorted(named - known)):
        return None
    more = " and others, marked in the view `expert_pairs`" if len(codes) > CODES_NAMED else ""
    return (
        f"Of the {len(named):,} codes of the expert `{expert.name}`, {len(codes):,} match no token that occurs in "
        f"at least {min_pathways} pathways: {', '.join(codes[:CODES_NAMED])}{more}."
    )


def evaluation_stage(unit: Unit, audit: Audit, graph: Result, subgraph: Result, experts: Result) -> Result:
    def build(draft: Draft) -> None:
        from attendb.analytics.evaluation import evaluate, threshold_grid

        with unit.warehouse.glance() as con:
            edges, loaded = subgraph_edges(con, subgraph.id), load_experts(con, experts, subgraph)
        known = set(unit.warehouse.frame(_TOKENS, graph=graph.id)["token"])
        thresholds = audit.thresholds or threshold_grid(edges["weight"])
        for expert in (*loaded, *panel_consensus(audit, loaded, edges)):
            curve = evaluate(edges, expert, thresholds).with_columns(
                expert=pl.lit(expert.name), scoring=pl.lit(ATTENTION)
            )
            unit.store(draft, evaluation_facts=curve.with_columns(consensus=expert.consensus))
        for expert in loaded:
            answers = edges.select(PAIR).with_columns(expert.answers(edges), expert=pl.lit(expert.name))
            unit.store(draft, answer_facts=answers)
            listed = audit.experts[expert.name].format == "pairs"  # a grouping names every code there is
            if listed and (unmatched := _unmatched(expert, known, audit.min_pathways)):
                draft.caution(Topic.UNMATCHED, unmatched, expert.name)

    config = audit.model_dump(include={"thresholds", "panel"})
    return unit.stage(EVALUATION, build, config=config, after=[subgraph, experts])


def components_stage(unit: Unit, audit: Audit, graph: Result, subgraph: Result, experts: Result) -> Result:
    def build(draft: Draft) -> None:
        from attendb.analytics.components import find_components, place_edges, score_components

        with unit.warehouse.read() as con:
            query = """
                SELECT source, target, weight FROM global_edge_facts
                WHERE result_id = ? AND weight > 0 AND source <> target ORDER BY source, target"""
            edges, loaded = con.execute(query, [graph.id]).pl(), load_experts(con, experts, subgraph)
        threshold, tokens = find_components(edges, audit.component_threshold)
        placed = place_edges(edges, tokens, threshold)
        sizes = tokens.group_by("component").len("n_tokens").with_columns(threshold=threshold)
        sizes = sizes.join(placed.group_by("component").len("n_edges"), "component").sort("component")
        unit.store(draft, component_token_facts=tokens, component_facts=sizes)
        for expert in loaded:
            scores = score_components(placed, expert).with_columns(expert=pl.lit(expert.name))
            unit.store(draft, component_score_facts=scores)

    # The important tokens matter here only where they say what an expert was asked.
    anchored = any(spec.asked == "important-to-other" for spec in audit.experts.values())
    after = [graph, experts, subgraph] if anchored else [graph, experts]
    return unit.stage(COMPONENTS, build, config={"threshold": audit.component_threshold}, after=after)


def lift_stage(unit: Unit, audit: Audit, sequences: Result, subgraph: Result) -> Result:
    def build(draft: Draft) -> None:
        progress = partial(unit.workspace.progress, f"Weighing {unit.name} by lens")
        with unit.warehouse.read() as con:
            scorings = weigh_edges(con, sequences.id, subgraph.id, audit.aggregates, progress)
        unit.store(draft, scoring_facts=scorings)

    return unit.stage(LIFT, build, config={"aggregates": audit.aggregates}, after=[sequences, subgraph])


def verdict_stage(
    unit: Unit, audit: Audit, subgraph: Result, experts: Result, evaluation: Result, lift: Result
) -> None:
    with unit.warehouse.glance() as con:
        query = "SELECT count(*) > 0 FROM cautions WHERE kind = 'model' AND name = $model AND topic = $topic"
        noise = scalar(con, query, model=audit.model, topic=Topic.SMALL_TRAINING_SET.value)

    def build(draft: Draft) -> None:
        from attendb.analytics.evaluation import threshold_grid
        from attendb.analytics.verdict.findings import find
        from attendb.analytics.verdict.subgraph import as_subgraph

        with unit.warehouse.read() as con:
            edges = subgraph_edges(con, subgraph.id)
            scorings = con.execute("FROM scoring_facts WHERE result_id = ?", [lift.id]).pl()
            judged = as_subgraph(edges, scorings, audit.thresholds or threshold_grid(edges["weight"]), noise)
            loaded = load_experts(con, experts, subgraph)
        everyone = [*loaded, *panel_consensus(audit, loaded, edges)]
        found = find(judged, everyone, audit.resamples, unit.settings.seed)
        verdicts, bands, baselines = (pl.DataFrame(x, infer_schema_length=None).fill_nan(None) for x in found)
        bands = bands.drop("e", strict=False)
        unit.store(draft, verdict_facts=verdicts, band_facts=bands, evaluation_facts=baselines)

    config, inputs = {"resamples": audit.resamples}, {"noise": str(noise)}
    unit.stage(VERDICT, build, config=config, inputs=inputs, after=[evaluation, lift])
