"""The report's main figures by name, for a notebook, a slide or a paper."""

from collections.abc import Iterator

from attendb.analytics.conclusions.model import Model
from attendb.analytics.conclusions.tables import Tables
from attendb.analytics.report import audit_charts, effect_charts, model_charts
from attendb.analytics.report.style import Chart, house_style


def _figures(tables: Tables) -> Iterator[tuple[str, Chart | None]]:
    for name, holds in tables.frame("analyses").select("analysis", "input").sort("analysis").rows():
        yield f"{name}.effects", effect_charts.agreement_chart(tables, name)
        for target in tables.distinct("links", "target", analysis=name) if holds != "visits" else ():
            yield f"{name}.forest.{target}", effect_charts.forest_chart(tables, name, target)
    for name in tables.distinct("audits", "audit"):
        yield f"{name}.tokens", audit_charts.tokens_chart(tables, name)
        if not (experts := tables.distinct("evaluation", "expert", audit=name)):
            yield f"{name}.graph", audit_charts.network_chart(tables, name, None)
        for expert in experts:
            yield f"{name}.graph.{expert}", audit_charts.network_chart(tables, name, expert)
            yield f"{name}.curve.{expert}", audit_charts.curve_chart(tables, name, expert)
            yield f"{name}.heads.{expert}", audit_charts.heads_chart(tables, name, expert)
    for name in tables.distinct("model_scores", "model"):
        yield f"{name}.scores", model_charts.scores_chart(model := Model(tables, name))
        yield f"{name}.calibration", model_charts.calibration_chart(model)
        yield f"{name}.periods", model_charts.periods_chart(model)
        yield f"{name}.decision", model_charts.decision_chart(model)
    for name in tables.distinct("ablation_summary", "ablation"):
        yield f"{name}.ablation", model_charts.ablation_chart(tables, name)


@house_style()
def main_figures(tables: Tables) -> dict[str, Chart]:
    return {name: chart for name, chart in _figures(tables) if chart is not None}
