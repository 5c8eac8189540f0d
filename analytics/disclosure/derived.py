"""Views that are worked out anew from disclosed tables."""

from collections.abc import Mapping

import duckdb
import polars as pl

from attendb.analytics.disclosure.policy import HISTORY, Frames
from attendb.analytics.disclosure.rules import plain
from attendb.analytics.experts import PAIR
from attendb.schema.catalog import views

_FINDINGS = ("learned", "reversed", "unsupported", "unclear", "missed")
_COUNTS = {f"n_{finding}": pl.col("finding") == finding for finding in _FINDINGS}
BORROWED = {"effect", "finding_a", "finding_b", *_COUNTS}


def derive(queries: Mapping[str, str], tables: Frames) -> dict[str, pl.DataFrame]:
    """The rows of each query, in a database that holds nothing but `tables` and the rows of the queries before it."""
    derived = {}
    with duckdb.connect(config={"temp_directory": ""}) as con:
        for name, rows in tables.items():
            con.register(name, rows.to_arrow())
        for name, query in queries.items():
            derived[name] = plain(con.execute(query).pl())
            con.register(name, derived[name].to_arrow())
    return derived


def borrowed(tables: Frames) -> dict[str, pl.DataFrame]:
    """The tables that have columns from `links`, as their views do."""
    links, analyses, compared = tables["links"], tables["analyses"], tables["link_comparisons"]
    paired = tables["audits"].join(analyses, ["model", "dataset"]).group_by("audit").agg(pl.min("analysis"))
    effects = links.select("analysis", source="target", target="source", effect="model_effect")
    edges = tables["subgraph_edges"].update(effects.join(paired, "analysis"), ["audit", *PAIR])
    counts = analyses.join(links, "analysis", "left").select("analysis", **_COUNTS).group_by("analysis").sum()
    for side in "ab":
        own = links.select(*PAIR, pl.col("analysis", "finding").name.suffix(f"_{side}"))
        compared = compared.update(own, [f"analysis_{side}", *PAIR], "inner")
    analyses = analyses.update(counts, "analysis")
    return {"subgraph_edges": edges, "analyses": analyses, "link_comparisons": compared}


def quoted_once(tables: Frames) -> dict[str, pl.DataFrame]:
    """The tables that repeat a model's score on the same cases, with the figure of `model_scores` in its place.

    Each view drew its own noise, and a reader would see two AUROCs. Only disclosed figures are read: the same
    people have the same noisy counts.
    """
    scores = tables["model_scores"].drop("k").join(tables["models"].drop_nulls("outcome"), "model")
    sizes = {
        size: pl.col("value").filter(metric=size).first().over("model", "split").cast(pl.Int64)
        for size in ("n_pathways", "n_case_pathways")
    }
    compared, key = tables["model_comparisons"], ["metric", *sizes]
    for side in ("first", "second"):
        own = scores.select("metric", **sizes, **{side: "model", f"{side}_value": "value"})
        compared = compared.update(own.unique([side, *key], keep="last"), [side, *key])
    gap = (
        pl.when(pl.col("difference").is_not_null())
        .then(pl.col("first_value") - pl.col("second_value"))
        .round(4)
    )
    ends = {"low": pl.min_horizontal("low", gap), "high": pl.max_horizontal("high", gap)}

    splits = tables["settings"].filter(kind="effect", key="split").select(analysis="name", split="value")
    aurocs, graph = scores.filter(metric="auroc").join(splits, "split"), ["analysis", "model", "dataset"]
    # A variant without one code is the model without that source.
    variants = aurocs.with_columns(model="variant_of").join(tables["analyses"], graph, "semi")
    without = variants.group_by("analysis", source="without", target="outcome").agg(
        auroc_without=pl.min("value")
    )
    return {
        "model_comparisons": compared.with_columns(difference=gap, **ends),
        "analyses": tables["analyses"].update(aurocs.select(*graph, auroc="value"), graph),
        "links": tables["links"].update(without, ["analysis", *PAIR]),
    }


def score_history(now: Frames, before: Frames) -> Frames:
    """A model's disclosed scores, with a new version whenever there are some that differ from the last."""
    past = {name: rows for name, rows in before.items() if name == "score_history"}
    if (scores := now.get("model_scores")) is None or scores.is_empty():
        return past
    rows = past.get("score_history", scores.clear().with_columns(version=0))
    last = max(rows["version"], default=0)
    if scores.equals(rows.filter(version=last).drop("version", "published_at", strict=False)):
        return past
    new = scores.with_columns(version=last + 1, published_at=now["provenance"]["created_at"].max())
    return {"score_history": pl.concat([rows, new], how="diagonal_relaxed")}


def _version(tables: Frames) -> dict[str, pl.DataFrame]:
    """An audit's figures in the shape of the warehouse's history tables."""
    audit, verdict = tables["audits"], ("expert", "verdict", "ratio", "p_value", "best_threshold", "e")
    stored = {
        "version_facts": audit.select("n_pathways", created_at="updated_at"),
        "version_edge_facts": tables["subgraph_edges"].select("source", "target", "weight"),
        "version_evaluation_facts": tables["evaluation"].select("expert", "threshold", "n_edges", "e"),
        "version_verdict_facts": tables["verdicts"].select(verdict),
    }
    return {name: rows.join(audit["audit", "version"], how="cross") for name, rows in stored.items()}


def history(now: Frames, before: Frames, keep: int) -> dict[str, pl.DataFrame]:
    """An audit's history views, given its new figures and those that were disclosed last.

    Versions have the warehouse's numbers. A warehouse that was built anew starts again, and so does this.
    """
    queries = {name: view.select for name, view in views().items() if HISTORY.get(name) == "audit"}
    new, old = _version(now), _version(before or now)
    [number], [last] = new["version_facts"]["version"], old["version_facts"]["version"]
    tables = {name: before.get(name, pl.DataFrame()) for name in queries}
    if before and number > last:
        both = {name: pl.concat([old[name], new[name]], how="vertical_relaxed") for name in new}
        oldest = [*before["audit_history"]["version"], number][-keep:][0]
        for name, rows in derive(queries, both).items():
            rows = pl.concat([tables[name], rows.filter(version=number)], how="diagonal_relaxed")
            # Edge by edge, the latest step is large enough.
            tables[name] = rows.filter(pl.col("version") >= (number if name == "edge_drift" else oldest))
    elif not before or number < last or not all(new[x].equals(old[x]) for x in new if x != "version_facts"):
        return derive(queries, new)
    # A lost edge may now be too rare to name. It still counts in `audit_history`.
    named = tables["edge_drift"].join(now["global_attention"], PAIR, "semi", maintain_order="left")
    return tables | {"edge_drift": named}
