"""A model's figures. For an outcome: calibration, periods and decisions. For mi-RIM: scores by k, and its sources."""

import math

import polars as pl
from matplotlib.ticker import PercentFormatter

from attendb.analytics.conclusions.formats import wrapped
from attendb.analytics.conclusions.model import RISK, Model
from attendb.analytics.conclusions.of_knowledge import of_runs
from attendb.analytics.conclusions.of_scores import WELL_CALIBRATED
from attendb.analytics.conclusions.tables import Tables
from attendb.analytics.report import style
from attendb.analytics.report.style import COLUMN, Chart, plot

_MARKS = [(style.BLUE, "o"), (style.ORANGE, "s"), (style.GREEN, "^"), (style.PINK, "D"), (style.INK, "v")]


def calibration_chart(model: Model) -> Chart | None:
    rows = model.frame("group_scores", split=model.split, attribute=RISK).drop_nulls("value")
    said = rows.filter(metric="mean_probability").select("subgroup", said="value")
    points = rows.filter(metric="prevalence").join(said, "subgroup").sort("subgroup")
    if len(points) < 2:
        return None
    x, y, low, high = points.select("said", "value", "low", "high")
    top = min(1.1 * max(*high, *x), 1)
    chart, axes = plot(3.8, title="Calibration", xlabel="Predicted risk", ylabel="Share with the outcome")
    axes.plot([0, top], [0, top], color=style.MUTED, lw=1, ls="--", label="Perfect calibration")
    axes.vlines(x, low, high, color=style.BLUE, lw=1)
    axes.plot(x, y, "o-", color=style.BLUE, label="Bands of risk, with 95% intervals")
    axes.set(xlim=(0, top), ylim=(0, top))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(PercentFormatter(1))
    axes.grid(color=style.BAND)
    return chart.with_legend(1)


def periods_chart(model: Model) -> Chart | None:
    scores = model.groups.get("period", {})
    names = {"auroc": "AUROC", "observed_expected": "Observed over\npredicted"}
    drawn = {metric: pl.DataFrame(scores[metric]) for metric in names if scores.get(metric, [])[1:]}
    if not drawn:
        return None
    periods = model.periods
    chart = Chart(COLUMN, 1 + 1.6 * len(drawn))
    panels = chart.subplots(len(drawn), sharex=True, squeeze=False)[:, 0]
    for axes, (metric, rows) in zip(panels, drawn.items(), strict=True):
        x = [periods.index(period) for period in rows["subgroup"]]
        axes.vlines(x, rows["low"], rows["high"], color=style.BLUE, lw=1)
        axes.plot(x, rows["value"], "o-", color=style.BLUE, ms=4)
        axes.set(ylabel=names[metric], ylim=(min(0.5, *rows["low"]), 1) if metric == "auroc" else None)
        if metric != "auroc":
            axes.axhspan(*WELL_CALIBRATED, color=style.BAND, lw=0)
    step = math.ceil(len(periods) / 6)
    panels[0].set(title="By period, with 95% intervals")
    panels[-1].set_xticks(range(0, len(periods), step), periods[::step])
    chart.align_ylabels()
    return chart


def decision_chart(model: Model) -> Chart | None:
    rows = model.frame("threshold_scores").drop_nulls("net_benefit").sort("threshold")
    if len(rows) < 2:
        return None
    chart, axes = plot(3.8, title="Decision curve", xlabel="Risk from which a patient is flagged")
    x, ours, everyone = rows["threshold"], 100 * rows["net_benefit"], 100 * rows["treat_all_net_benefit"]
    axes.plot(x, ours, "o-", color=style.BLUE, ms=4, lw=2, label="Acting on its alerts")
    axes.plot(x, everyone, "--", color=style.ORANGE, label="Acting on everyone")
    axes.axhline(0, color=style.MUTED, lw=1, label="Acting on nobody")
    for threshold in x.filter(rows["in_use"]):
        axes.axvline(threshold, color=style.MUTED, lw=1, ls=":", label="The threshold in use")
    top = max(1, *ours, *everyone.drop_nulls())
    axes.set(ylabel="Net benefit in 100 predictions", ylim=(max(-top, min(0, *ours)) - 0.15 * top, 1.1 * top))
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return chart.with_legend(2)


def scores_chart(model: Model) -> Chart | None:
    if len(ks := model.distinct("model_scores", "k")) < 2:
        return None
    chart, axes = plot(3, title=f"Scores on the {model.split} split", xticks=ks, ylim=(0, 1.04))
    for metric, (colour, marker) in zip(["F1", "Precision", "Recall"], _MARKS, strict=False):
        x, y = model.frame("model_scores", split=model.split, metric=metric.lower()).sort("k")["k", "value"]
        axes.plot(x, y, color=colour, marker=marker, lw=2.2 if metric == "F1" else 1, label=metric)
    axes.set_xlabel("k, the knowledge sources that are active on each word")
    axes.grid(axis="y", color=style.BAND)
    return chart.with_legend(3)


def ablation_chart(tables: Tables, ablation: str) -> Chart | None:
    rows = [row for row in of_runs(tables, "source_value", ablation) if row["finding"] != "too little data"]
    modules, ks = list(dict.fromkeys(row["module"] for row in rows)), sorted({row["k"] for row in rows})
    if not rows:
        return None
    chart, axes = plot(1.4 + len(modules) * (0.24 + 0.08 * len(ks)), ylim=(len(modules) - 0.5, -0.5))
    for at, k in enumerate(ks):
        own, offset = [row for row in rows if row["k"] == k], (at - (len(ks) - 1) / 2) * 0.6 / len(ks)
        y = [modules.index(row["module"]) + offset for row in own]
        delta, low, high = ([row[name] for row in own] for name in ("delta_f1", "low", "high"))
        colour, marker = _MARKS[at % len(_MARKS)]
        axes.hlines(y, low, high, color=colour, linewidth=1.4)
        axes.plot(delta, y, color=colour, marker=marker, ms=5, ls="", label=f"k = {k}")
    axes.axvline(0, color=style.MUTED, linewidth=0.8)
    axes.set(title="With a source’s knowledge taken away", xlabel="Change in F1, with its 95% interval")
    axes.set_yticks(range(len(modules)), [wrapped(module, 16) for module in modules])
    axes.locator_params(axis="x", nbins=5)
    axes.spines["left"].set_visible(False)
    axes.tick_params(axis="y", length=0)
    return chart.with_legend(4)
