"""The ways to weigh the edges of G′: the audit's own attention, the lenses and the baselines."""

from collections.abc import Callable, Sequence

import polars as pl

from attendb.analytics.experts import PAIR
from attendb.analytics.medians import MEDIAN, Figures, Statistic, summarise_pairs
from attendb.analytics.queries import SQL
from attendb.schema.queries import Connection, define_view

ATTENTION, LENS, BASELINE = "attention", "lens", "baseline"
LIFT_DECIMALS = 5  # so that rounding in four bytes cannot rank the edges of uniform attention
# Every audited sequence has every lens, so one of them tells which there are.
_LENSES = """
    SELECT DISTINCT lens_id, lens FROM lens_facts JOIN lens_triplet_facts USING (lens_id)
    WHERE sequence_key = (SELECT min(sequence_key) FROM sequence_means) ORDER BY lens"""


def subgraph_edges(con: Connection, subgraph: int) -> pl.DataFrame:
    """source, target, weight and n_pathways, in the order that all arrays over G′ have."""
    query = (
        "SELECT * EXCLUDE (result_id) FROM subgraph_edge_facts WHERE result_id = ? ORDER BY source, target"
    )
    return con.execute(query, [subgraph]).pl()


def weigh_edges(
    con: Connection,
    sequences: int,
    subgraph: int,
    aggregates: Sequence[Statistic] = (),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> pl.DataFrame:
    """role, scoring, source, target, weight and lift, for every edge of G′ under every scoring."""
    edges = subgraph_edges(con, subgraph)

    def scored(file: str, figures: Figures, **parameters: object) -> pl.DataFrame:
        define_view(con, "scored_triplets", SQL.text(file), {"sequences": sequences, **parameters})
        con.execute(f"CREATE OR REPLACE TEMP TABLE sequence_means AS {SQL.text('verdict/sequence_means')}")
        lifted = """SELECT *, coalesce(weight / nullif(mean_weight, 0), 0) AS lift
            FROM scored_triplets JOIN sequence_means USING (sequence_key)"""
        summarise_pairs(con, "summary", lifted, {}, min_pathways=None, figures=figures)
        return edges.select(PAIR).join(con.execute("FROM summary").pl(), PAIR, "left", maintain_order="left")

    named = {"mean" if x == "mean" else f"quantile {x:g}": x for x in aggregates}
    further = {f"{name} {column}": (column, x) for name, x in named.items() for column in ("weight", "lift")}
    own = scored(
        "audit_triplets", {"lift": ("lift", MEDIAN), "uniform": ("uniform_weight", MEDIAN), **further}
    )
    ratio = SQL.frame(con, "verdict/cooccurrence", subgraph=subgraph).to_series()
    scorings = {
        (ATTENTION, ATTENTION): (edges["weight"], own["lift"]),
        (BASELINE, "count"): (edges["n_pathways"], edges["n_pathways"]),
        (BASELINE, "pmi"): (ratio, ratio),
        (BASELINE, "uniform"): (own["uniform"], pl.ones(len(edges), eager=True)),
        **{(LENS, name): (own[f"{name} weight"], own[f"{name} lift"]) for name in named},
    }
    lenses = con.execute(_LENSES).fetchall()
    for done, (lens_id, lens) in enumerate(lenses, 1):
        seen = scored("verdict/lens_triplets", {x: (x, MEDIAN) for x in ("weight", "lift")}, lens_id=lens_id)
        scorings[BASELINE if lens == "untrained" else LENS, lens] = seen["weight"], seen["lift"]
        progress(done, len(lenses))
    return pl.concat(
        edges.select(PAIR).with_columns(
            role=pl.lit(role),
            scoring=pl.lit(name),
            weight=weight.cast(pl.Float64),
            lift=lift.cast(pl.Float64).round(LIFT_DECIMALS),
        )
        for (role, name), (weight, lift) in scorings.items()
    )
