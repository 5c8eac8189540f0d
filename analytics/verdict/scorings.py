"""The ways to weigh the edges of G′: the audit's own attention, the lenses and the baselines."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from attendb.analytics.medians import MEDIAN, Statistic, summarise_pairs
from attendb.analytics.queries import SQL
from attendb.schema.queries import Connection, execute

ATTENTION, LENS, BASELINE = "attention", "lens", "baseline"
LIFT_DECIMALS = 5  # so that rounding in four bytes cannot rank the edges of uniform attention


def _read_from(relation: str, query: str) -> str:
    """The file `query`, with the file `relation` as its `triplets`. A stored copy of those might not fit."""
    return f"WITH triplets AS NOT MATERIALIZED (\n{SQL.text(relation)}\n) FROM (\n{SQL.text(query)}\n)"


@dataclass(frozen=True)
class _Triplets:
    """One relation of triplets. `sequence_means` belongs to the one that was opened last."""

    con: Connection
    relation: str
    parameters: Mapping[str, object]

    def __post_init__(self) -> None:
        means = _read_from(self.relation, "verdict/sequence_means")
        execute(self.con, f"CREATE OR REPLACE TEMP TABLE sequence_means AS {means}", self.parameters)

    def summary(self, column: str, statistic: Statistic = MEDIAN) -> pl.Series:
        """A statistic of one column of edge_triplets.sql, for each edge in order."""
        # G′ has passed the pathway filter already, and `counted` spares a second count of distinct pathways.
        occurrences = _read_from(self.relation, "verdict/edge_triplets")
        query = f"SELECT pathway_key, source_id, target_id, {column} AS weight, TRUE AS counted FROM ({occurrences})"
        summarise_pairs(self.con, "summary", query, self.parameters, min_pathways=1, statistic=statistic)
        ordered = (
            "SELECT summary.weight FROM edge_ids LEFT JOIN summary USING (source_id, target_id) ORDER BY edge"
        )
        return self.con.execute(ordered).pl().to_series()

    def weight_and_lift(self, statistic: Statistic = MEDIAN) -> tuple[pl.Series, pl.Series]:
        return self.summary("attention", statistic), self.summary("lift", statistic)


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
    audited = _Triplets(con, "audit_triplets", parameters)
    ratio = execute(con, _read_from("audit_triplets", "verdict/cooccurrence"), parameters).pl().to_series()
    scorings = {
        (ATTENTION, ATTENTION): (edges["weight"], audited.summary("lift")),
        (BASELINE, "count"): (edges["n_pathways"], edges["n_pathways"]),
        (BASELINE, "pmi"): (ratio, ratio),
        (BASELINE, "uniform"): (audited.summary("uniform"), pl.ones(len(edges), eager=True)),
    }
    for statistic in aggregates:
        name = "mean" if statistic == "mean" else f"quantile {statistic:g}"
        scorings[LENS, name] = audited.weight_and_lift(statistic)
    for done, (lens_id, lens) in enumerate(lenses, 1):
        triplets = _Triplets(con, "verdict/lens_triplets", {**parameters, "lens_id": lens_id})
        scorings[BASELINE if lens == "untrained" else LENS, lens] = triplets.weight_and_lift()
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
