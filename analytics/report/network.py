"""The two kinds of graph made ready to draw: numbered nodes, edges from the strongest down, and scenes of a few."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import igraph
import polars as pl
from matplotlib.colors import to_hex

from attendb.analytics.conclusions.formats import count, percent, signed, wrapped
from attendb.analytics.conclusions.tables import Row, Tables
from attendb.analytics.evaluation import threshold_grid
from attendb.analytics.report.listings import link_rows, named_links
from attendb.analytics.report.style import BLUE, VERMILION, WEIGHTS

MOST_NODES = 36
MOST_EDGES = 60
_EFFECT_SCENES = {
    " that the data bears out": ["learned"],
    " that the data contradicts": ["reversed", "unsupported"],
    " that the model misses": ["missed"],
    " with too little data": ["unclear"],
}


@dataclass(frozen=True)
class Scene:
    own: list[int]
    """Its edges, by their place in the graph's list."""
    edges: list[int]
    """The first of those, as many as a drawing can hold."""
    nodes: list[int]
    """In their order down the left arc and up the right."""


@dataclass(frozen=True)
class Network:
    nodes: list[Row]
    edges: list[tuple[Any, ...]]
    """Source, target, size and pathways. The strongest is first, so a threshold keeps the first n."""
    scenes: dict[str, Scene]
    """By the words that follow "links"."""


def _node(token: str, label: str, important: bool) -> Row:
    """`text` is the token, cut to fit its outline. Then the caption has it whole."""
    text = wrapped(token if len(token) <= 12 else token[:11] + "…", 12)
    caption = wrapped(label if text == token else f"{token} {label}", 36)
    return {"token": token, "label": label, "important": important, "text": text, "caption": caption}


def _scene(edges: Sequence[tuple[Any, ...]], own: list[int]) -> Scene:
    """It stops at the first edge that does not fit, so that no hidden edge is stronger than a drawn one."""
    drawn = own[:MOST_EDGES]
    while len(nodes := list(dict.fromkeys(end for at in drawn for end in edges[at][:2]))) > MOST_NODES:
        drawn.pop()
    # Closely linked nodes sit together, the strongest edge's group first. This method draws no random number.
    graph = igraph.Graph([[nodes.index(end) for end in edges[at][:2]] for at in drawn], edge_attrs={"n": 1})
    groups = graph.simplify(combine_edges="sum").community_fastgreedy("n").as_clustering()
    seated = [node for group in sorted(groups, key=min) for node in sorted(nodes[at] for at in group)]
    return Scene(own, drawn, seated)


def _network(tables: Tables, nodes: Mapping[str, bool], links: pl.DataFrame, **scenes: pl.Series) -> Network:
    """`nodes` says which tokens are important, and each of `scenes` which of `links` it has."""
    number = {token: at for at, token in enumerate(nodes)}
    edges = [(number[source], number[target], *rest) for source, target, *rest in links.iter_rows()]
    chosen = {name: has.arg_true().to_list() for name, has in scenes.items() if has.any()}
    drawn = [_node(token, tables.labels.get(token, ""), important) for token, important in nodes.items()]
    return Network(drawn, edges, {name: _scene(edges, own) for name, own in chosen.items()})


def effect_graph(tables: Tables, analysis: str) -> Row:
    """What graph.js reads. `rows` has the same links as `edges`, in words."""
    links, every = named_links(tables, analysis), tables.frame("links", analysis=analysis)
    scenes = {name: links["finding"].is_in(findings) for name, findings in _EFFECT_SCENES.items()}
    nodes = dict.fromkeys(sorted({*every["source"], *every["target"]}), False)
    graph = _network(tables, nodes, links.select("source", "target", "size", "n_pathways"), **scenes)
    stops, solid = {"": [{"kept": len(links)}]}, {"": (links["finding"] == "learned").arg_true().to_list()}
    look = {"noun": "association", "colours": [BLUE, VERMILION], "floor": 1, "targets": []}
    return asdict(graph) | look | {"stops": stops, "solid": solid, "rows": link_rows(links)}


def network(tables: Tables, audit: str) -> Network | None:
    """G′, without the edges whose weights are withheld."""
    links = tables.frame("subgraph_edges", audit=audit).select("source", "target", "weight", "n_pathways")
    links = links.drop_nulls("weight").sort(-pl.col("weight"), "source", "target")
    important = tables.distinct("token_importance", "token", audit=audit, important=True)
    touching = links["source"].is_in(important) | links["target"].is_in(important)
    scenes = {"": links["weight"].is_not_null()} | (
        {} if touching.all() else {" of important ones": touching}
    )
    nodes = {token: token in important for token in sorted({*links["source"], *links["target"]})}
    return _network(tables, nodes, links, **scenes) if len(links) else None


def confirmed(tables: Tables, audit: str, expert: str, graph: Network) -> list[int]:
    pairs = set(tables.frame("expert_edges", audit=audit, expert=expert).select("source", "target").rows())
    tokens = [node["token"] for node in graph.nodes]
    return [at for at, (a, b, *_) in enumerate(graph.edges) if (tokens[a], tokens[b]) in pairs]


def _stop(row: Row, weights: pl.Series) -> Row:
    """The slider stops where `evaluation` has a row, and counts by it, since the weights here are rounded."""
    kept, aside = row["n_edges"], []
    listed = min(kept, (weights >= row["threshold"]).sum()) if weights.has_nulls() else kept
    if listed < kept:
        aside.append(f"Of the kept links, {kept - listed:,} are withheld from the drawing and the table.")
    if row["share_asked"] is not None and row["share_asked"] < 1:
        asked = f"{count(row['n_asked'], 'link')} ({percent(row['share_asked'])})"
        aside.append(f"The scores count only the {asked} that the reference was asked about.")
    if row["e_weighted"] is not None and signed(row["e_weighted"]) != signed(row["e"]):
        aside.append(f"With the reference’s own weights, E is {signed(row['e_weighted'])}.")
    shown = {"e": signed(row["e"]), "share": percent(row["w_in"]), "aside": " ".join(aside)}
    return {"threshold": row["threshold"], "kept": kept, "listed": listed, "e": row["e"], "shown": shown}


def attention_graph(tables: Tables, audit: str, target_labels: Mapping[str, str]) -> Row | None:
    """What graph.js reads."""
    if not (graph := network(tables, audit)):
        return None
    weights, stops = tables.frame("subgraph_edges", audit=audit)["weight"], dict[str, list[Row]]()
    for row in tables.rows("evaluation", "threshold", audit=audit):
        stops.setdefault(row["expert"], []).append(_stop(row, weights))
    grid = [] if stops else threshold_grid(weights.drop_nulls())
    targets = ", ".join(tables.distinct("audits", "targets", audit=audit)).split(", ")
    return asdict(graph) | {
        "stops": stops or {"": [{"threshold": at, "kept": (weights > at).sum()} for at in grid]},
        "noun": "kept link",
        "floor": tables.floor,
        "solid": {expert: confirmed(tables, audit, expert, graph) for expert in stops},
        "withheld": weights.null_count(),
        "targets": [{"token": code, "label": target_labels.get(code, "")} for code in targets if code],
        "colours": [to_hex(WEIGHTS(at)) for at in range(WEIGHTS.N)],
    }
