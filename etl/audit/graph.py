"""The stages that turn stored attention into G and then G′."""

from attendb.analytics.medians import store_medians
from attendb.analytics.queries import SQL
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.study.audits import Audit
from attendb.schema.queries import scalar


def graph_stage(unit: Unit, audit: Audit, sequences: Result) -> Result:
    def build(result: Result) -> None:
        with unit.warehouse.write() as con:
            store_medians(con, result.id, sequences.id, audit.min_pathways)
            pairs = scalar(con, "SELECT count(*) FROM global_edge_facts WHERE result_id = $id", id=result.id)
        result.details["n_edges"] = pairs
        if not pairs and sequences.details["n_pathways"]:
            result.cautions["empty_graph"] = (
                f"G is empty: the filter min_pathways = {audit.min_pathways} left no pair of tokens. "
                "It needs a larger cohort."
            )

    return unit.stage("graph", build, config={"min_pathways": audit.min_pathways}, after=[sequences])


def subgraph_stage(unit: Unit, audit: Audit, graph: Result) -> Result:
    config = {"important": audit.important, "self_loops": audit.self_loops}

    def build(result: Result) -> None:
        with unit.warehouse.write() as con:
            SQL.store(con, "token_importance", "importance_facts", result.id, graph=graph.id, **config)
            SQL.store(
                con,
                "subgraph_edges",
                "subgraph_edge_facts",
                result.id,
                graph=graph.id,
                subgraph=result.id,
                **config,
            )
            edges = scalar(
                con, "SELECT count(*) FROM subgraph_edge_facts WHERE result_id = $id", id=result.id
            )
        if graph.details["n_edges"] and not edges:
            result.cautions["empty_subgraph"] = (
                "G′ is empty: no important token has an edge to another token in G. Raise `important`."
            )

    return unit.stage("subgraph", build, config=config, after=[graph])
