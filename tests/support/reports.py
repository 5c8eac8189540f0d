"""Tables for a report, made up rather than run, and reading a page without a browser."""

import html
import re
from datetime import datetime
from functools import cache

import numpy as np
import polars as pl

from attendb.analytics.disclosure.control import Disclosure, undisclosed
from attendb.analytics.disclosure.ledger import Mark
from attendb.analytics.evaluation import evaluate, threshold_grid
from attendb.analytics.experts import Expert, undirected
from attendb.schema.warehouse import Warehouse
from support.studies import empty_warehouse

AUDIT = {
    "audit": "made up", "model": "model", "dataset": "stays", "input": "visits", "targets": "I10", "layer": -1,
    "n_important": 10, "min_pathways": 5, "n_pathways": 500, "updated_at": datetime(2020, 1, 1),
}  # fmt: skip


@cache
def _empty_tables():
    return undisclosed(Warehouse(empty_warehouse()), []).tables


def disclosure(**given):
    """Every table, empty unless given as rows or a frame. Columns that are left out are NULL."""
    tables = dict(_empty_tables())
    for name, rows in {"audits": [AUDIT], **given}.items():
        frame = pl.DataFrame(rows)
        if "audit" in tables[name].columns and "audit" not in frame.columns and len(frame):
            frame = frame.with_columns(audit=pl.lit(AUDIT["audit"]))
        tables[name] = pl.concat([tables[name], frame], how="diagonal_relaxed")
    return Disclosure(tables, 5, Mark(""))


def random_graph(n_nodes, n_edges, seed=0):
    """The tables of an audit with long labels and two experts, who each confirm a third of the edges."""
    rng = np.random.default_rng(seed)
    tokens = np.array([f"{chr(65 + at // 100)}{at % 100:02d}" for at in range(n_nodes)])
    source, step = np.divmod(rng.choice(n_nodes * (n_nodes - 1), n_edges, replace=False), n_nodes - 1)
    edges = pl.DataFrame({
        "source": tokens[source], "target": tokens[(source + step + 1) % n_nodes],
        "weight": rng.lognormal(-4, 0.6, n_edges), "n_pathways": rng.integers(1, 400, n_edges) * 5,
    })  # fmt: skip
    links, scores = [], []
    for at, expert in enumerate(["first", "second"]):
        own = undirected(edges.select("source", "target").sample(fraction=1 / 3, seed=at)).unique()
        links += [
            ends.with_columns(expert=pl.lit(expert))
            for ends in (own, own.select(source="target", target="source"))
        ]
        curve = evaluate(edges, Expert(expert, own.with_columns(weight=1.0)), threshold_grid(edges["weight"]))
        scores.append(curve.with_columns(expert=pl.lit(expert)))
    rank = np.arange(1, n_nodes + 1)
    label = "Other and unspecified disorders of the system numbered"
    return disclosure(
        subgraph_edges=edges,
        expert_edges=pl.concat(links),
        evaluation=pl.concat(scores),
        tokens={"token": tokens, "label": [f"{label} {at}" for at in rank]},
        token_importance={"token": tokens, "rank": rank, "gradient": 1 / rank, "important": rank <= 46},
    )


def words(page):
    """What a page says, without its style, scripts and tags."""
    bare = re.sub(r"<(style|script)\b.*?</\1>|<[^>]*>", "", page, flags=re.DOTALL)
    return " ".join(html.unescape(bare).split())
