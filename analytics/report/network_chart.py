"""The paper's Figure 3 as a still figure, with the nodes where the page puts them."""

from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.lines import Line2D

from attendb.analytics.report import style
from attendb.analytics.report.formats import count, shortened
from attendb.analytics.report.network import Network
from attendb.analytics.report.style import Chart, house_style

PIXELS_TO_AN_INCH = 96


@house_style()
def network_chart(network: Network, expert: str | None) -> Chart:
    scene = network.scenes["all"]
    layout = scene.wide
    chart = Chart(layout.width / PIXELS_TO_AN_INCH + 0.9, layout.height / PIXELS_TO_AN_INCH + 0.7)
    axes = chart.subplots(subplot_kw={"xlim": (0, layout.width), "ylim": (layout.height, 0)})
    axes.set_axis_off()
    drawn, hidden = len(scene.edges), len(network.edges) - len(scene.edges)
    axes.set_title(f"The {count(drawn, 'strongest link')}; {hidden:,} hidden" if hidden else "Every link")

    outlines = {}
    for at, (x, y) in layout.places.items():
        node = network.nodes[at]
        ring = {"ec": style.BLUE, "lw": 2.4} if node.important else {"ec": style.MUTED, "lw": 0.8}
        box = {"boxstyle": "round,pad=0.4,rounding_size=0.85", "fc": "white", **ring}
        text = axes.text(
            x, y, node.text, ha="center", va="center_baseline", weight="bold", bbox=box, zorder=3
        )
        outlines[at] = text.get_bbox_patch()
        above = at in layout.captions_above
        axes.text(
            x, y + (-16 if above else 17), "\n".join(node.caption), ha="center", va="bottom" if above else "top",
            size=8, zorder=2, bbox={"boxstyle": "square,pad=0.05", "fc": "white", "lw": 0, "alpha": 0.8},
        )  # fmt: skip

    edges = {at: network.edges[at] for at in scene.edges}
    weights = [weight for _, _, weight, _ in edges.values()]
    colours = ScalarMappable(Normalize(min(weights), max(weights)), style.WEIGHTS)
    chart.colorbar(colours, ax=axes, shrink=0.5, aspect=25, pad=0.01, label="Median attention weight")
    chart.draw_without_rendering()  # the outlines get their sizes, so that arrows stop at them
    confirmed = set(edges if expert is None else network.confirmed[expert])
    for at, (source, target, weight, _) in reversed(edges.items()):
        arrow = {
            "arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.14", "color": style.WEIGHTS(colours.norm(weight)),
            "patchA": outlines[source], "patchB": outlines[target],
            "lw": 1.4 if at in confirmed else 0.9, "linestyle": "-" if at in confirmed else (0, (3, 2)),
        }  # fmt: skip
        axes.annotate("", layout.places[target], layout.places[source], arrowprops=arrow, zorder=1)

    key = [
        Line2D(
            [], [], ls="", marker="o", ms=10, mfc="white", mec=style.BLUE, mew=2.4, label="Important token"
        )
    ]
    if expert is not None:
        key += [
            Line2D([], [], color=style.INK, lw=1.4, label=f"Confirmed by {shortened(expert, 36)}"),
            Line2D([], [], color=style.INK, lw=0.9, ls=(0, (3, 2)), label="Not confirmed"),
        ]
    chart.legend(handles=key, loc="outside lower center", ncols=3)
    return chart
