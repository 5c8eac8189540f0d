"""The stages that turn stored attention into G and then G′."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from attendb.analytics.medians import summarise_pairs
from attendb.analytics.queries import SQL
from attendb.etl.audit.settings import Audit
from attendb.etl.runs.parquet import define_parquet, write_parquet
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.runs.workspace import Workspace
from attendb.etl.spark.medians import spark_medians
from attendb.schema.queries import scalar

# Each SQL file of triplets, with the table for its medians and the tokens that a row of that table has.
MEDIANS = {
    "audit_triplets": ("global_edge_facts", "source, target"),
    "gradient_triplets": ("token_median_facts", "source"),
}


@contextmanager
def _local_medians(
    workspace: Workspace, relations: Sequence[str], sequences: int, min_pathways: int
) -> Iterator[Path]:
    """As `spark_medians`. It only reads the warehouse, so analysts' queries go on meanwhile."""
    with workspace.scratch() as scratch:
        with workspace.warehouse.read() as con:
            for relation in relations:
                triplets = SQL.text(relation)
                summarise_pairs(con, "medians", triplets, {"sequences": sequences}, min_pathways=min_pathways)
                (scratch / relation).mkdir()
                write_parquet(con, "FROM medians", scratch / relation / "medians.parquet", {})
        yield scratch


def graph_stage(unit: Unit, audit: Audit, sequences: Result) -> Result:
    on_spark = unit.study.engine == "spark" and sequences.details["n_pathways"]
    medians = spark_medians if on_spark else _local_medians

    def build(result: Result) -> None:
        with (
            medians(unit.workspace, list(MEDIANS), sequences.id, audit.min_pathways) as folder,
            unit.warehouse.write() as con,
        ):
            for relation, (table, tokens) in MEDIANS.items():
                define_parquet(con, "medians", folder / relation)
                con.execute(
                    f"INSERT INTO {table} SELECT ?, {tokens}, weight, n_pathways FROM medians ORDER BY {tokens}",
                    [result.id],
                )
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
