"""An audit's figures that a ledger stored before its views were merged, in the shape of today's."""

from collections.abc import Mapping

import polars as pl

_PAIR = ["source", "target"]


def merged(stored: Mapping[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Columns that it could not have had are left out, and read as NULL."""
    old = dict(stored)
    if "audit_tokens" not in old:
        return old
    own = {"scoring": pl.lit("attention"), "consensus": pl.lit(True), "expert": pl.col("rule")}
    labels = old.pop("audit_tokens")
    votes = (
        old["judged_edges"]
        .group_by(_PAIR)
        .agg(
            pl.first("lift"),
            n_asked=(pl.col("answer") != "never asked").sum().cast(pl.Int64),
            n_confirming=(pl.col("answer") == "confirmed").sum().cast(pl.Int64),
        )
    )
    edges = _beside(old["subgraph_edges"], votes, _PAIR)
    for end in _PAIR:
        edges = _beside(
            edges, labels.select(pl.col("token").alias(end), pl.col("label").alias(f"{end}_label")), [end]
        )
    links, ends = old["expert_edges"], ["expert", *_PAIR]
    pairs = _stacked(
        links.rename({"weight": "expert_weight"}).with_columns(answer=pl.lit("confirmed")),
        old.pop("unrelated_pairs").with_columns(expert_weight=0.0, answer=pl.lit("unrelated")),
    )
    pairs = _beside(pairs, old.pop("missed_edges").rename({"reason": "missed"}), ends)
    tokens = _beside(
        _beside(old["token_importance"], labels, ["token"]), old.pop("component_tokens"), ["token"]
    )
    changes = old.pop("drift").select("version", "edges_gained", "edges_lost").unique()
    verdicts = old["verdicts"].with_columns(ratio=pl.coalesce("^ratio$", pl.lit(None, pl.Float64)))
    del old["unconfirmed_edges"], old["consensus_edges"]
    today = {
        "audits": old["audits"].with_columns(version=pl.lit(old["audit_history"]["version"].max(), pl.Int64)),
        "audit_history": _beside(old["audit_history"], changes, ["version"]),
        "verdicts": verdicts,
        "verdict_history": pl.DataFrame(),
        "subgraph_edges": edges.with_columns(pl.col("n_asked", "n_confirming").fill_null(0)),
        "token_importance": tokens,
        "expert_edges": _stacked(links, links.with_columns(source="target", target="source")).unique(
            maintain_order=True
        ),
        "expert_pairs": pairs.rename({"source": "lesser", "target": "greater"}).with_columns(
            lesser_matched=True, greater_matched=True
        ),
        "evaluation": _beside(old["evaluation"], old.pop("evaluation_bands"), ["expert", "threshold"]),
        "scoring_evaluation": _stacked(
            old["evaluation"].with_columns(scoring=pl.lit("attention"), consensus=False),
            old.pop("consensus_evaluation").with_columns(**own),
            old.pop("baseline_evaluation").with_columns(
                scoring="baseline", consensus=False, n_asked="n_edges"
            ),
        ),
        "scoring_verdicts": _stacked(
            old.pop("lens_ranking").with_columns(
                scoring="lens",
                consensus=False,
                role=pl.col("lens").replace_strict({"attention": "attention"}, default="lens"),
            ),
            old.pop("consensus_verdicts").with_columns(**own, role=pl.lit("attention")),
            old.pop("baseline_verdicts").with_columns(
                scoring="baseline", consensus=False, role=pl.lit("baseline")
            ),
        ),
    }
    return old | today


def _beside(rows: pl.DataFrame, more: pl.DataFrame, key: list[str]) -> pl.DataFrame:
    added = [name for name in more.columns if name not in rows]
    return rows.join(more.select(*key, *added), key, "left", maintain_order="left")


def _stacked(*parts: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(parts, how="diagonal_relaxed")
