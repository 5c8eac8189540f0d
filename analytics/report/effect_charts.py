"""An effect graph's figures: the model's effect against the data's, and a forest plot for one target."""

import math

import numpy as np
import polars as pl
from matplotlib.axis import Axis

from attendb.analytics.conclusions.formats import wrapped
from attendb.analytics.conclusions.tables import Tables
from attendb.analytics.report import style
from attendb.analytics.report.listings import FINDINGS, named_links
from attendb.analytics.report.style import Chart, plot

MOST_SOURCES = 20
_LOOKS = {
    "unclear": ("#9aa3ae", "."),
    "learned": (style.BLUE, "o"),
    "missed": (style.GREEN, "^"),
    "unsupported": (style.ORANGE, "s"),
    "reversed": (style.VERMILION, "X"),
}


def _in_ratios(axis: Axis, reach: float) -> None:
    """Effects are logarithms, and are read as ratios."""
    decades = reach / math.log(10)
    base = 2 if decades < 1.08 else 4 if decades < 2 else 10 ** math.ceil(decades / 3)
    most = int(reach / math.log(base))
    ticks = {n * math.log(base): f"{'1/' * (n < 0)}{base ** abs(n):g}" for n in range(-most, most + 1)}
    axis.set_ticks(list(ticks), ticks.values())


def _unit(tables: Tables, analysis: str) -> str:
    return f"Times the {tables.distinct('analyses', 'scale', analysis=analysis)[0]}"


def _reach(effects: pl.DataFrame) -> float:
    return 1.1 * max(math.log(2), float(np.nanmax(np.abs(effects.to_numpy()))))


def agreement_chart(tables: Tables, analysis: str) -> Chart | None:
    links = named_links(tables, analysis).drop_nulls("data_effect")
    if links.is_empty():
        return None
    reach, unit = _reach(links.select("model_effect", "data_effect")), _unit(tables, analysis)
    chart, axes = plot(4.6, title="The model against the data", xlim=(-reach, reach), ylim=(-reach, reach))
    axes.axhspan(-math.log(1.5), math.log(1.5), color=style.BAND, alpha=0.6, lw=0)
    axes.axvline(0, color=style.MUTED, lw=0.6)
    axes.axline((0, 0), slope=1, color=style.MUTED, lw=1, ls="--")
    for finding, (colour, marker) in _LOOKS.items():
        if len(own := links.filter(finding=finding)):
            label = f"{FINDINGS[finding].capitalize()} ({len(own):,})"
            x, y = own["data_effect"], own["model_effect"]
            axes.plot(x, y, label=label, color=colour, marker=marker, ms=5, mew=0, alpha=0.75, ls="")
    axes.set(xlabel=f"{unit}, in the data", ylabel=f"{unit}, in the model")
    for axis in (axes.xaxis, axes.yaxis):
        _in_ratios(axis, reach)
    return chart.with_legend(2)


def forest_chart(tables: Tables, analysis: str, target: str) -> Chart | None:
    every = named_links(tables, analysis).filter(target=target)
    links = every.head(MOST_SOURCES).sort("size", descending=True, maintain_order=True)
    if links.is_empty():
        return None
    names = [
        wrapped(f"{token} {label or ''}".strip() + f": {FINDINGS[finding]}", 62)
        for token, label, finding in links.select("source", "source_label", "finding").rows()
    ]
    # Each name stands above its line, so that the figure is narrow enough for a phone.
    y = np.cumsum([2.1 + name.count("\n") for name in names])
    chart, axes = plot(1.4 + 0.155 * y[-1], xlabel=_unit(tables, analysis), yticks=[])
    model, data, low, high = links.select("model_effect", "data_effect", "data_low", "data_high").to_numpy().T
    reach = _reach(links.select("model_effect", "data_effect"))
    reach = min(_reach(links.select("model_effect", "data_low", "data_high")), 2 * reach)
    axes.axvline(0, color=style.MUTED, lw=0.8, zorder=0)
    axes.hlines(y, low, high, color=style.INK, lw=1)
    axes.plot(data, y, "s", color=style.INK, ms=4, label="The data, with its 95% interval")
    axes.plot(model, y, "o", mfc="none", mec=style.BLUE, mew=1.6, ms=8, label="The model")
    for name, line in zip(names, y, strict=True):
        axes.text(-reach, line - 0.45, name, size=9, va="bottom", bbox={"color": "white", "pad": 0}, zorder=1)
    part = f": the {len(links)} largest of {len(every):,}" if len(links) < len(every) else ""
    axes.set(title=wrapped(f"What moves {target}{part}", 48), xlim=(-reach, reach), ylim=(y[-1] + 0.8, 0))
    axes.spines["left"].set_visible(False)
    _in_ratios(axes.xaxis, reach)
    return chart.with_legend(2)
