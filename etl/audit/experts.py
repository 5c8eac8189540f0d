"""The stages that load experts' edges and score G′ against them."""

from pathlib import Path

import polars as pl

from attendb.analytics.evaluation import evaluate, threshold_grid
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.sources.icd import Codes, normalise_code
from attendb.etl.sources.table import read_table
from attendb.etl.sources.values import require
from attendb.etl.study.audits import Audit
from attendb.schema.queries import append


def _read(path: Path, codes: Codes) -> pl.DataFrame:
    rows = read_table(path, ["source", "target"])
    for column in ("source", "target"):
        require(rows, column, path)
    ends = [
        rows[name].replace({code: normalise_code(code, codes) for code in rows[name].unique()})
        for name in ("source", "target")
    ]
    return pl.select(source=pl.min_horizontal(ends), target=pl.max_horizontal(ends), weight=1.0).unique()


def experts_stage(unit: Unit, audit: Audit, codes: Codes) -> Result:
    inputs = {
        name: unit.workspace.hash_cache.of(path, f"{unit.key}.experts.{name}")
        for name, path in audit.experts.items()
    }

    def build(result: Result) -> None:
        tables = [
            _read(path, codes).with_columns(expert=pl.lit(name)) for name, path in audit.experts.items()
        ]
        with unit.warehouse.write() as con:
            for table in tables:
                append(con, "expert_pair_facts", table, result.id)

    return unit.stage("experts", build, config={"codes": codes}, inputs=inputs)


def evaluation_stage(unit: Unit, audit: Audit, subgraph: Result, experts: Result) -> Result:
    def build(result: Result) -> None:
        with unit.warehouse.write() as con:
            edges = con.execute("FROM subgraph_edge_facts WHERE result_id = ?", [subgraph.id]).pl()
            links = con.execute("FROM expert_pair_facts WHERE result_id = ?", [experts.id]).pl()
            thresholds = audit.thresholds or threshold_grid(edges["weight"])
            for name in audit.experts:
                own = links.filter(pl.col("expert") == name).select("source", "target").iter_rows()
                curve = evaluate(edges, own, thresholds).with_columns(expert=pl.lit(name), n_asked="n_edges")
                append(con, "evaluation_facts", curve, result.id)

    return unit.stage("evaluation", build, config={"thresholds": audit.thresholds}, after=[subgraph, experts])
