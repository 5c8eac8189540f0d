"""The ways to weigh the edges of G′: the audit's own attention, the lenses and the baselines."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

import polars as pl

from attendb.analytics.medians import MEDIAN, Statistic, summarise_pairs, temporary_view
from attendb.analytics.queries import SQL
from attendb.schema.queries import Connection, execute

ATTENTION, LENS, BASELINE = "attention", "lens", "baseline"
LIFT_DECIMALS = 5  # so that rounding in four bytes cannot rank the edges of uniform attention


@contextmanager
def _scoring(con: Connection, file: str, **parameters: object) -> Iterator[None]:
    """Inside, `scored_triplets` are those of the SQL file, and `sequence_means` are theirs."""
    with temporary_view(con, "scored_triplets", SQL.text(file), parameters):
        con.execute(f"CREATE OR REPLACE TEMP TABLE sequence_means AS {SQL.text('verdict/sequence_means')}")
        yield


def _summary(con: Connection, measure: str, statistic: Statistic = MEDIAN) -> pl.Series:
    """A statistic of one measure of edge_triplets.sql, for each edge in order."""
    occurrences = SQL.text("verdict/edge_triplets")
    summarise_pairs(con, "summary", occurrences, {"measure": measure}, min_pathways=1, statistic=statistic)
    return SQL.frame(con, "verdict/edge_weights").to_series()


def _weight_and_lift(con: Connection, statistic: Statistic = MEDIAN) -> tuple[pl.Series, pl.Series]:
    return _summary(con, "attention", statistic), _summary(con, "lift", statistic)


def weigh_edges(
    con: Connection,
    sequences: int,
    subgraph: int,
    aggregates: Sequence[Statistic] = (),
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> pl.DataFrame:
    """role, scoring, source, target, weight and lift, for every edge of G′ under every scoring."""
    parameters = {"sequences": sequences, "subgraph": subgraph}
    execute(con, f"CREATE OR REPLACE TEMP TABLE edge_ids AS {SQL.text('verdict/edge_ids')}", parameters)
    edges = con.execute("FROM edge_ids ORDER BY edge").pl()
    lenses = SQL.run(con, "verdict/lenses", **parameters).fetchall()
    with _scoring(con, "audit_triplets", sequences=sequences):
        ratio = SQL.frame(con, "verdict/cooccurrence").to_series()
        scorings = {
            (ATTENTION, ATTENTION): (edges["weight"], _summary(con, "lift")),
            (BASELINE, "count"): (edges["n_pathways"], edges["n_pathways"]),
            (BASELINE, "pmi"): (ratio, ratio),
            (BASELINE, "uniform"): (_summary(con, "uniform"), pl.ones(len(edges), eager=True)),
        }
        for statistic in aggregates:
            name = "mean" if statistic == "mean" else f"quantile {statistic:g}"
            scorings[LENS, name] = _weight_and_lift(con, statistic)
    for done, (lens_id, lens) in enumerate(lenses, 1):
        with _scoring(con, "verdict/lens_triplets", sequences=sequences, lens_id=lens_id):
            scorings[BASELINE if lens == "untrained" else LENS, lens] = _weight_and_lift(con)
        progress(done, len(lenses))
    return pl.concat(
        edges.select("source", "target").with_columns(
            role=pl.lit(role),
            scoring=pl.lit(name),
            weight=weight.cast(pl.Float64),
            lift=lift.cast(pl.Float64).round(LIFT_DECIMALS),
        )
        for (role, name), (weight, lift) in scorings.items()
    )
