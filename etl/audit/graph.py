"""The stages that turn stored attention into G and then G′."""

from collections.abc import Mapping
from types import NoneType

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.analytics.medians import summarise_pairs
from attendb.analytics.queries import SQL
from attendb.etl.audit.settings import Audit
from attendb.etl.inference.store import Sequences
from attendb.etl.runs import Draft, Result, ResultOf, Stage, Unit
from attendb.etl.spark.medians import spark_medians
from attendb.etl.spark.settings import Spark
from attendb.schema.queries import append, scalar

GRAPH = Stage("graph", NoneType)
SUBGRAPH = Stage("subgraph", NoneType)
_ALL_LOST = """
    SELECT $graph IN (SELECT result_id FROM global_edge_facts)
        AND $subgraph NOT IN (SELECT result_id FROM subgraph_edge_facts)"""


def graph_stage(unit: Unit, audit: Audit, sequences: ResultOf[Sequences], cluster: Spark | None) -> Result:
    def medians(file: str) -> pl.DataFrame:
        triplets, parameters = SQL.text(file), {"sequences": sequences.id}
        if cluster and sequences.details.n_pathways:
            return spark_medians(cluster, unit.workspace, triplets, parameters, audit.min_pathways)
        with unit.warehouse.read() as con:  # analysts' queries go on meanwhile
            summarise_pairs(con, "medians", triplets, parameters, min_pathways=audit.min_pathways)
            return con.execute("SELECT source, target, weight, n_pathways FROM medians").pl()

    def build(draft: Draft) -> None:
        edges = medians("audit_triplets").sort("source", "target")
        tokens = medians("gradient_triplets").select("n_pathways", token="source", gradient="weight")
        unit.store(draft, global_edge_facts=edges, token_median_facts=tokens.sort("token"))
        if edges.is_empty() and sequences.details.n_pathways:
            cause = f"the filter min_pathways = {audit.min_pathways} left no pair of tokens"
            draft.caution(Topic.EMPTY_GRAPH, f"The graph G is empty: {cause}. It needs a larger cohort.")

    return unit.stage(GRAPH, build, config={"min_pathways": audit.min_pathways}, after=[sequences])


def subgraph_stage(unit: Unit, audit: Audit, graph: Result, described: Mapping[str, object]) -> Result:
    """`described` is its row of `audit_facts`."""
    config = {"important": audit.important, "self_loops": audit.self_loops}

    def build(draft: Draft) -> None:
        with unit.warehouse.write() as con:
            append(con, "audit_facts", pl.DataFrame([described]), draft.id)
            parameters = {"graph": graph.id, "subgraph": draft.id, **config}
            SQL.store(con, "token_importance", "importance_facts", draft.id, **parameters)
            SQL.store(con, "subgraph_edges", "subgraph_edge_facts", draft.id, **parameters)
            lost = scalar(con, _ALL_LOST, **parameters)
        if lost:
            cause = "no important token has an edge to another token in G"
            draft.caution(Topic.EMPTY_SUBGRAPH, f"The subgraph G′ is empty: {cause}. Raise `important`.")

    return unit.stage(SUBGRAPH, build, config={**config, **described}, after=[graph])
