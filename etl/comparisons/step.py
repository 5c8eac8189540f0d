"""Two audits, edge by edge."""

from types import NoneType

from attendb.analytics.cautions import Topic
from attendb.analytics.queries import SQL
from attendb.etl.audit.graph import GRAPH, SUBGRAPH
from attendb.etl.comparisons.settings import Comparison
from attendb.etl.runs.stage import Draft, Result, Stage
from attendb.etl.runs.unit import Unit
from attendb.schema.queries import scalar

COMPARE = Stage("compare", NoneType, ("analytics/comparison_edges",))


def build(unit: Unit, comparison: Comparison) -> None:
    sides: dict[str, Result] = {}
    for side, name in zip("ab", comparison.audits, strict=True):
        sides[f"graph_{side}"] = unit.workspace.current("audit", name, GRAPH)
        sides[f"subgraph_{side}"] = unit.workspace.current("audit", name, SUBGRAPH)

    def compare(draft: Draft) -> None:
        ids = {name: side.id for name, side in sides.items()}
        with unit.warehouse.write() as con:
            con.execute("INSERT INTO comparison_facts VALUES (?, ?, ?)", [draft.id, *comparison.audits])
            SQL.store(con, "comparison_edges", "comparison_edge_facts", draft.id, **ids)
            query = "SELECT count(weight_a + weight_b) FROM comparison_edge_facts WHERE result_id = $id"
            shared = scalar(con, query, id=draft.id)
        if not shared:
            draft.caution(
                Topic.NOTHING_SHARED,
                "The two audits have no edge in common. Check that they spell their tokens alike.",
            )

    unit.stage(COMPARE, compare, config=comparison, after=list(sides.values()))
