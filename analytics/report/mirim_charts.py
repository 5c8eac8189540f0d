"""mi-RIM's figures: scores by k, and what leaving each module out does."""

from matplotlib.ticker import MaxNLocator

from attendb.analytics.report import style
from attendb.analytics.report.formats import shortened
from attendb.analytics.report.style import COLUMN, Chart, house_style
from attendb.analytics.report.tables import Tables

_MARKS = [(style.BLUE, "o"), (style.ORANGE, "s"), (style.GREEN, "^"), (style.PINK, "D"), (style.INK, "v")]


@house_style()
def scores_chart(tables: Tables, model: str) -> Chart | None:
    ks = tables.distinct("model_scores", "k", model=model)
    if len(ks) < 2:
        return None
    split = tables.distinct("model_scores", "split", model=model)
    shown = "test" if "test" in split else split[0]
    chart = Chart(COLUMN, 3)
    axes = chart.subplots()
    for metric, (colour, marker) in zip(["f1", "precision", "recall"], _MARKS, strict=False):
        scores = tables.frame("model_scores", model=model, split=shown, metric=metric).sort("k")
        width = 2.2 if metric == "f1" else 1
        axes.plot(
            scores["k"], scores["value"], color=colour, marker=marker, lw=width, label=metric.capitalize()
        )
    axes.set(title=f"Scores on the {shown} split", xlabel="k, the modules active on each word")
    axes.set(xticks=ks, ylim=(0, 1.04))
    axes.grid(axis="y", color=style.BAND)
    chart.legend(loc="outside lower center", ncols=3)
    return chart


@house_style()
def ablation_chart(tables: Tables, ablation: str) -> Chart | None:
    modules = list(
        dict.fromkeys(
            row["module"] for row in tables.rows("ablation_summary", "-mean_tvd", ablation=ablation)
        )
    )
    ks = tables.distinct("ablation_summary", "k", ablation=ablation)
    if not modules:
        return None
    chart = Chart(COLUMN, 1.4 + len(modules) * (0.2 + 0.08 * len(ks)))
    panels = chart.subplots(1, 2, sharey=True, gridspec_kw={"wspace": 0.1})
    for axes, column, name in zip(panels, ["mean_tvd", "delta_f1"], ["Mean TVD", "ΔF1"], strict=True):
        for at, k in enumerate(ks):
            rows = tables.frame("ablation_summary", ablation=ablation, k=k).drop_nulls(column)
            offset = (at - (len(ks) - 1) / 2) * 0.6 / len(ks)
            y = [modules.index(module) + offset for module in rows["module"]]
            colour, marker = _MARKS[at % len(_MARKS)]
            axes.hlines(y, 0, rows[column], color=colour, linewidth=1)
            axes.plot(rows[column], y, color=colour, marker=marker, ms=5, ls="", label=f"k = {k}")
        axes.axvline(0, color=style.MUTED, linewidth=0.8)
        axes.set(title=name, ylim=(len(modules) - 0.5, -0.5))
        axes.xaxis.set_major_locator(MaxNLocator(3))
        axes.spines["left"].set_visible(False)
        axes.tick_params(axis="y", length=0)
    panels[0].set_yticks(range(len(modules)), [shortened(module, 16) for module in modules])
    chart.legend(handles=panels[0].get_legend_handles_labels()[0], loc="outside lower center", ncols=4)
    return chart
