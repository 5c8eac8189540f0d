"""Views that are worked out anew from disclosed tables, by the warehouse's own SQL."""

from collections.abc import Iterable, Mapping

import duckdb
import polars as pl

from attendb.analytics.disclosure.policy import HISTORY
from attendb.analytics.disclosure.rules import plain
from attendb.schema.catalog import views
from attendb.schema.queries import identifier

Tables = Mapping[str, pl.DataFrame]


def derive(names: Iterable[str], tables: Tables) -> dict[str, pl.DataFrame]:
    """The rows of each view in `names`, in a database that holds nothing but `tables`."""
    derived = {}
    with duckdb.connect(config={"temp_directory": ""}) as con:
        for name, rows in tables.items():
            con.register(name, rows.to_arrow())
        for view in views().values():
            if view.name in names:
                con.execute(f"CREATE TABLE {identifier(view.name)} AS {view.select}")
                derived[view.name] = plain(con.table(view.name).pl())
    return derived


def edges_with_effects(tables: Tables) -> pl.DataFrame:
    """`subgraph_edges`, whose effects come from `links` as the view's own do."""
    paired = (
        tables["audits"]
        .join(tables["analyses"], ["model", "dataset"])
        .group_by("audit")
        .agg(pl.min("analysis"))
    )
    effects = paired.join(tables["links"], "analysis").select(
        "audit", source="target", target="source", effect="model_effect"
    )
    return (
        tables["subgraph_edges"]
        .drop("effect")
        .join(effects, ["audit", "source", "target"], "left", maintain_order="left")
    )


def _version(tables: Tables) -> dict[str, pl.DataFrame]:
    """An audit's figures in the shape of the warehouse's history tables."""
    stored = {
        "version_facts": tables["audits"].select("audit", "n_pathways", created_at="updated_at"),
        "version_edge_facts": tables["subgraph_edges"].select("audit", "source", "target", "weight"),
        "version_evaluation_facts": tables["evaluation"].select(
            "audit", "expert", "threshold", "n_edges", "e"
        ),
        "version_verdict_facts": tables["verdicts"].select(
            "audit", "expert", "verdict", "ratio", "p_value", "best_threshold", "e"
        ),
    }
    number = pl.lit(tables["audits"]["version"].max(), pl.Int64)
    return {name: rows.with_columns(version=number) for name, rows in stored.items()}


def history(now: Tables, before: Tables | None, keep: int) -> dict[str, pl.DataFrame]:
    """An audit's history views, given its new figures and those that were disclosed last.

    Versions have the warehouse's numbers. A warehouse that was built anew starts again, and so does this.
    """
    new = _version(now)
    if before is None:
        return derive(HISTORY, new)
    old, [last], [number] = _version(before), before["audits"]["version"], now["audits"]["version"]
    if number > last:
        step = derive(
            HISTORY, {name: pl.concat([old[name], new[name]], how="vertical_relaxed") for name in new}
        )
        kept = [*before["audit_history"]["version"], number][-keep:]
        tables = {}
        for name, rows in step.items():
            rows = pl.concat([before[name], rows.filter(version=number)], how="diagonal_relaxed")
            # Edge by edge, the latest step is large enough.
            tables[name] = rows.filter(pl.col("version") >= (number if name == "edge_drift" else kept[0]))
    elif all(new[name].equals(old[name]) for name in new if name != "version_facts") and number == last:
        tables = {name: before[name] for name in HISTORY}
    else:
        return derive(HISTORY, new)
    # A lost edge may now be too rare to name. It still counts in `audit_history`.
    tables["edge_drift"] = tables["edge_drift"].join(
        now["global_attention"], on=["source", "target"], how="semi", maintain_order="left"
    )
    return tables
