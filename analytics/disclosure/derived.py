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


def _version(tables: Tables, number: int) -> dict[str, pl.DataFrame]:
    """An audit's figures in the shape of the warehouse's history tables."""
    stored = {
        "version_facts": tables["audits"].select("audit", "n_pathways", created_at="updated_at"),
        "version_edge_facts": tables["subgraph_edges"].select("audit", "source", "target", "weight"),
        "version_evaluation_facts": tables["evaluation"].select(
            "audit", "expert", "threshold", "n_edges", "e"
        ),
    }
    return {name: rows.with_columns(version=pl.lit(number, pl.Int64)) for name, rows in stored.items()}


def history(now: Tables, before: Tables | None, keep: int) -> dict[str, pl.DataFrame]:
    """An audit's history views, given its new figures and those that were disclosed last."""
    if before is None:
        return derive(HISTORY, _version(now, 1))
    last = before["audit_history"]["version"].to_list()[-1]
    old, new = _version(before, last), _version(now, last + 1)
    if all(now[name].equals(before[name]) for name in ("subgraph_edges", "evaluation")):
        tables = {name: before[name] for name in HISTORY}
    else:
        step = derive(HISTORY, {name: pl.concat([old[name], new[name]]) for name in new})
        tables = {}
        for name, rows in step.items():
            kept = 1 if name == "edge_drift" else keep  # edge by edge, the latest step is large enough
            rows = pl.concat([before[name], rows.filter(pl.col("version") > last)], how="diagonal_relaxed")
            tables[name] = rows.filter(pl.col("version") > last + 1 - kept)
    # A lost edge may now be too rare to name. It still counts in `drift`.
    tables["edge_drift"] = tables["edge_drift"].join(
        now["global_attention"], on=["source", "target"], how="semi", maintain_order="left"
    )
    return tables
