"""One unit's rows, read from the warehouse: as they are, or through the allow-list."""

from collections.abc import Iterable, Sequence

import polars as pl

from attendb.analytics.disclosure.ledger import Key
from attendb.analytics.disclosure.policy import ALLOWED
from attendb.analytics.disclosure.rules import apply_rule
from attendb.analytics.disclosure.wording import OWN_TABLES, reworded, settings
from attendb.analytics.queries import SQL
from attendb.schema.catalog import views
from attendb.schema.queries import Connection, execute, identifier


def own_table(name: str, rows: Iterable[tuple[str, ...]]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), schema=dict.fromkeys(OWN_TABLES[name][1], pl.String), orient="row")


def shapes(con: Connection, names: Iterable[str]) -> dict[str, pl.DataFrame]:
    """Each view with its columns and no rows."""
    return {name: con.execute(f"SELECT * FROM {identifier(name)} LIMIT 0").pl() for name in names}


def exact_rows(con: Connection, unit: Key, names: Iterable[str]) -> dict[str, pl.DataFrame]:
    """The unit's rows in those of the views `names` that are about its kind, and its settings."""
    kind, name = unit
    tables = {}
    for view in (*names, "results"):
        owner = next(iter(views()[view].columns))
        if owner in (kind, "kind", "result_id"):
            condition = f"{identifier(owner)} = $name" if owner == kind else "kind = $kind AND name = $name"
            query = f"SELECT * FROM {identifier(view)} WHERE {condition}"
            tables[view] = execute(con, query, {"kind": kind, "name": name}).pl()
    allowed = settings(tables.pop("results")["config"])
    return tables | {"settings": own_table("settings", ((*unit, *pair) for pair in allowed))}


def allowed_rows(con: Connection, unit: Key, audits: Sequence[str], floor: int) -> dict[str, pl.DataFrame]:
    """What may leave of the unit's rows. They may name the tokens that enough pathways hold in one of `audits`."""
    exact = exact_rows(con, unit, (*ALLOWED, "cautions"))
    cleared = SQL.frame(con, "disclosure/cleared_tokens", audits=list(audits), floor=floor)["token"]
    tables = {
        view: apply_rule(rule, exact[view], floor, cleared) for view, rule in ALLOWED.items() if view in exact
    }
    if unit[0] == "model" and not _all_splits_shown(exact["model_scores"], tables["model_scores"]):
        tables["training_epochs"] = tables["training_epochs"].clear()  # epochs are scored on the same splits
    cautions = ((*unit, *caution) for caution in reworded(exact["cautions"]["topic"]))
    return tables | {"cautions": own_table("cautions", cautions), "settings": exact["settings"]}


def _all_splits_shown(exact: pl.DataFrame, shown: pl.DataFrame) -> bool:
    return 0 < shown.n_unique(["k", "split"]) == exact.n_unique(["k", "split"])
