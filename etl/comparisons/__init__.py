"""Two audits, edge by edge."""

from attendb.analytics.queries import SQL
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.study.comparisons import Comparison
from attendb.schema.queries import scalar


def build(unit: Unit, comparison: Comparison) -> None:
    sides = {
        f"{stage}_{side}": unit.workspace.current("audit", name)[stage]
        for side, name in zip("ab", comparison.audits, strict=True)
        for stage in ("graph", "subgraph")
    }

    def compare(result: Result) -> None:
        ids = {name: side.id for name, side in sides.items()}
        with unit.warehouse.write() as con:
            SQL.store(con, "comparison_edges", "comparison_edge_facts", result.id, **ids)
            query = "SELECT count(weight_a + weight_b) FROM comparison_edge_facts WHERE result_id = $id"
            shared = scalar(con, query, id=result.id)
        if not shared:
            result.cautions["nothing_shared"] = (
                "The two audits have no edge in common. Check that they spell their tokens alike."
            )

    unit.stage("compare", compare, config=comparison, after=list(sides.values()))
