"""An audit's figures: E against threshold, the map of layers and heads, the important tokens and the graph."""

import math

import numpy as np
import polars as pl
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.ticker import LogLocator, NullLocator

from attendb.analytics.conclusions.formats import count, decimal, wrapped
from attendb.analytics.conclusions.tables import Row, Tables
from attendb.analytics.report import style
from attendb.analytics.report.metrics import BASELINES
from attendb.analytics.report.network import confirmed, network
from attendb.analytics.report.style import COLUMN, Chart, plot

FEWEST_EDGES = 10
_BASELINE_LOOKS = [(style.ORANGE, "--"), (style.VERMILION, "-."), (style.GREEN, ":"), (style.PINK, "-")]
_BANDS: dict[str, Row] = {
    "e": {"label": "Its 95% interval", "color": style.SKY, "alpha": 0.35, "zorder": 2},
    "chance": {"label": "Chance (95% of draws)", "color": style.BAND, "zorder": 1},
}


def curve_chart(tables: Tables, audit: str, expert: str) -> Chart | None:
    """The paper's Figure 4, with what chance and the baselines give, above the number of edges."""
    every = tables.frame("evaluation", audit=audit, expert=expert).sort("threshold")
    if (points := every.drop_nulls("e")).is_empty():
        return None
    chart = Chart(COLUMN, 4.5)
    score, edges = chart.subplots(2, sharex=True, height_ratios=[4, 1])
    score.set(title=wrapped(f"Against {expert}", 44), ylabel="Agreement E", ylim=(-1.06, 1.06))
    score.set_yticks([-1, -0.5, 0, 0.5, 1])
    score.axhline(0, color=style.MUTED, linewidth=0.7, linestyle=":")

    marker = "o" if len(points) < 12 else ""
    enough = points.filter(pl.col("n_asked") >= FEWEST_EDGES)
    line = {"color": style.BLUE, "marker": marker, "markersize": 4, "zorder": 4}
    if len(enough):
        score.plot(enough["threshold"], enough["e"], linewidth=2.2, label="The model’s attention", **line)
    if len(enough) < len(points):
        few = points[max(len(enough) - 1, 0) :]
        label = f"…on under {FEWEST_EDGES} links"
        score.plot(few["threshold"], few["e"], linewidth=1, linestyle=(0, (2, 1.5)), label=label, **line)
    for name, band in _BANDS.items():
        x, low, high = every.select("threshold", f"{name}_low", f"{name}_high").drop_nulls()
        if len(x) == 1:
            score.vlines(x, low, high, linewidth=9, **band)
        elif len(x):
            score.fill_between(x, low, high, linewidth=0, **band)
    for (baseline, label), (colour, dashes) in zip(BASELINES.items(), _BASELINE_LOOKS, strict=True):
        rival = tables.frame("scoring_evaluation", audit=audit, expert=expert, scoring=baseline)
        rival = rival.drop_nulls("e").join(enough, on="threshold", how="semi").sort("threshold")
        if len(rival):
            look = {"color": colour, "linestyle": dashes, "marker": marker, "markersize": 2.5, "zorder": 3}
            score.plot(rival["threshold"], rival["e"], linewidth=1.3, label=label, **look)

    edges.plot(points["threshold"], points["n_asked"], color=style.MUTED, marker=marker, markersize=3)
    edges.set(yscale="log", ylabel="Links judged", xlabel="Threshold on attention weight")
    edges.set_ylim(0.7, 1.4 * 10 ** max(1, math.ceil(math.log10(points["n_asked"][0]))))
    edges.yaxis.set_major_formatter("{x:,.0f}")
    edges.yaxis.set(major_locator=LogLocator(numticks=4), minor_locator=NullLocator())
    edges.locator_params(axis="x", nbins=6)
    chart.align_ylabels()
    return chart.with_legend(2)


def heads_chart(tables: Tables, audit: str, expert: str) -> Chart | None:
    """Each layer and head by how far it lies above chance."""
    every = tables.frame("scoring_verdicts", audit=audit).filter(pl.col("scoring").str.starts_with("layer "))
    lenses = every.filter(expert=expert)
    if lenses["z"].null_count() == len(lenses):
        return None
    layers = lenses["layer"].unique().sort().to_list()
    heads = lenses["head"].unique().sort().to_list()  # the whole layer, as NULL, comes first
    title = wrapped(f"Standard deviations above chance, against {expert}", 44)
    size = 1.2 + 0.32 * len(layers), max(COLUMN, 0.9 + 0.26 * len(heads))
    chart, axes = plot(*size, title=title, xlabel="Head", ylabel="Layer", frame_on=False)
    scores = np.full((len(layers), len(heads)), np.nan)
    # One scale for all of an audit's experts, so that their maps compare.
    limit = max([4.0, *every["z"].drop_nulls().abs()])
    for layer, head, z, verdict in lenses.select("layer", "head", "z", "verdict").rows():
        row, column, passed = layers.index(layer), heads.index(head), verdict == "above chance"
        scores[row, column] = z
        axes.text(
            column + 0.5, row + 0.5, decimal(z, 1 if len(heads) < 9 else 0) + "*" * passed,
            ha="center", va="center_baseline", size=9.5 if len(heads) < 9 else 8,
            weight="bold" if passed else "normal", color="white" if abs(z or 0) > 0.65 * limit else style.INK,
        )  # fmt: skip
    axes.pcolormesh(scores, cmap=style.DIVERGING, vmin=-limit, vmax=limit, edgecolors="white")
    axes.set_xticks(np.arange(len(heads)) + 0.5, ["all" if head is None else str(head) for head in heads])
    axes.set_yticks(np.arange(len(layers)) + 0.5, map(str, layers))
    axes.invert_yaxis()
    axes.tick_params(length=0)
    return chart


def tokens_chart(tables: Tables, audit: str) -> Chart | None:
    if not (rows := tables.rows("token_importance", "rank", audit=audit, important=True)[:50]):
        return None
    names = [wrapped(f"{row['token']} {tables.labels.get(row['token'], '')}", 44) for row in rows]
    names = [name + " (withheld)" * (row["gradient"] is None) for name, row in zip(names, rows, strict=True)]
    height = 1 + len(rows) * (0.22 + 0.16 * max(name.count("\n") for name in names))
    title = "What the prediction is most sensitive to"
    chart, axes = plot(height, 6.5, title=title, xlabel="Median gradient", ylim=(len(rows) - 0.4, -0.6))
    axes.barh(range(len(rows)), [row["gradient"] or 0 for row in rows], color=style.BLUE, tick_label=names)
    axes.tick_params(axis="y", length=0)
    return chart


def network_chart(tables: Tables, audit: str, expert: str | None) -> Chart | None:
    """The paper's Figure 3, with the nodes in the order that the page gives them."""
    if not (graph := network(tables, audit)):
        return None
    scene, n_edges = graph.scenes[""], len(tables.frame("subgraph_edges", audit=audit))
    rows, hidden = math.ceil(len(scene.nodes) / 2), n_edges - len(scene.edges)
    height = 1.5 + rows * (0.32 + 0.1 * max(graph.nodes[at]["caption"].count("\n") for at in scene.nodes))
    title = f"The {count(len(scene.edges), 'strongest link')}; {hidden:,} hidden" if hidden else "Every link"
    chart, axes = plot(height, 10.5, title=title, xlim=(-1.05, 1.05), ylim=(rows + 0.3, -1))
    axes.set_axis_off()
    places: dict[int, tuple[float, float]] = {}
    for seat, at in enumerate(scene.nodes):
        node, (side, row) = graph.nodes[at], (-1, seat) if seat < rows else (1, len(scene.nodes) - 1 - seat)
        places[at] = side * math.sqrt(1 - 0.7 * ((2 * row + 1 - rows) / max(rows, 8)) ** 2), row
        outline = {"ec": style.BLUE, "lw": 2.4} if node["important"] else {"ec": style.MUTED, "lw": 0.8}
        outwards: Row = {"textcoords": "offset points", "ha": "right" if side < 0 else "left", "va": "center"}
        box = {"boxstyle": "round", "fc": "white", **outline}
        name = axes.annotate(node["text"], places[at], (6 * side, 0), weight="bold", bbox=box, **outwards)
        axes.annotate(node["caption"], (side > 0, 0.5), (8 * side, 0), xycoords=name, size=9, **outwards)

    scale = Normalize(graph.edges[scene.edges[-1]][2], graph.edges[0][2])
    solid = set(scene.edges if expert is None else confirmed(tables, audit, expert, graph))
    for at in reversed(scene.edges):
        source, target, weight, _ = graph.edges[at]
        (x, y), (u, v) = places[source], places[target]
        y, v = (y - 0.25, v + 0.25) if source == target else (y, v)
        # Within one arc it bows inwards. It also keeps to its right, so that the two directions of a pair lie apart.
        bow = 0.06 + (math.copysign(0.45 + 1 / abs(v - y) / 2, x * (v - y)) if x * u > 0 else 0)
        look = {"color": style.WEIGHTS(scale(weight)), "ls": "-" if at in solid else (0, (3, 2))}
        arrow = {"arrowstyle": "-|>", "connectionstyle": f"arc3,rad={bow}", **look}
        axes.annotate("", (u, v), (x, y), arrowprops=arrow)

    bar = axes.inset_axes((0.2, 0, 0.6, 0.15 / height))
    chart.colorbar(ScalarMappable(scale, style.WEIGHTS), bar, location="bottom", label="Attention weight")
    axes.plot([], "o", ms=10, mfc="white", mec=style.BLUE, mew=2.4, label="Important token")
    if expert is not None:
        axes.plot([], "-", color=style.INK, lw=1, label=f"Confirmed by {wrapped(expert, 36)}")
        axes.plot([], "--", color=style.INK, lw=1, label="Not confirmed")
    return chart.with_legend(3)
