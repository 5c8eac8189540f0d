"""One unit's rows, read from the warehouse through the allow-list."""

from collections.abc import Sequence

import polars as pl

from attendb.analytics.disclosure.ledger import Key
from attendb.analytics.disclosure.policy import ALLOWED
from attendb.analytics.disclosure.rules import apply_rule
from attendb.analytics.disclosure.wording import reworded, settings
from attendb.analytics.queries import SQL
from attendb.schema.catalog import views
from attendb.schema.queries import Connection, execute, identifier

_NAMED = "kind = $kind AND name = $name"

TEXT_TABLES = {
    "cautions": ("kind", "name", "topic", "message"),
    "settings": ("kind", "name", "key", "value"),
    "held_back": ("kind", "name", "shown", "reason"),
}


def text_table(name: str, rows: list[tuple[str, ...]]) -> pl.DataFrame:
    return pl.DataFrame(rows, schema=dict.fromkeys(TEXT_TABLES[name], pl.String), orient="row")


def _rows(con: Connection, view: str, condition: str, unit: Key) -> pl.DataFrame:
    query = f"SELECT * FROM {identifier(view)} WHERE {condition}"
    return execute(con, query, {"kind": unit[0], "name": unit[1]}).pl()


def empty_tables(con: Connection) -> dict[str, pl.DataFrame]:
    """Each allowed table with its columns and no rows."""
    nothing = pl.Series(dtype=pl.String)
    tables = {
        view: apply_rule(rule, _rows(con, view, "false", ("", "")), 1, nothing)
        for view, rule in ALLOWED.items()
    }
    return tables | {name: text_table(name, []) for name in TEXT_TABLES}


def read_figures(con: Connection, unit: Key, audits: Sequence[str], floor: int) -> dict[str, pl.DataFrame]:
    """Its tables. They may name the tokens that enough pathways hold in one of `audits`."""
    exact = {}
    for view in ALLOWED:
        owner = next(iter(views()[view].columns))
        if owner in ("kind", unit[0]):
            exact[view] = _rows(
                con, view, _NAMED if owner == "kind" else f"{identifier(owner)} = $name", unit
            )
    if unit[0] == "model":
        exact |= _scored_enough(exact["model_scores"], exact["training_epochs"], floor)
    cleared = SQL.frame(con, "disclosure/cleared_tokens", audits=list(audits), floor=floor)["token"]
    tables = {view: apply_rule(ALLOWED[view], rows, floor, cleared) for view, rows in exact.items()}
    texts = {
        "cautions": reworded(_rows(con, "cautions", _NAMED, unit)["topic"]),
        "settings": settings(_rows(con, "results", _NAMED, unit)["config"]),
    }
    return tables | {name: text_table(name, [(*unit, *row) for row in rows]) for name, rows in texts.items()}


def _scored_enough(scores: pl.DataFrame, epochs: pl.DataFrame, floor: int) -> dict[str, pl.DataFrame]:
    """Scores are one to a row, and so is the size of their split. Epochs are scored on the dev split."""
    is_size = pl.col("metric") == "n_pathways"
    size = pl.col("value").filter(is_size).min()
    rounded = pl.when(is_size).then(pl.col("value") // floor * floor).otherwise("value")
    kept = scores.filter(size.over("k", "split") >= floor).with_columns(value=rounded)
    too_few = scores.filter(is_size, pl.col("value") < floor).height or kept.is_empty()
    return {"model_scores": kept, "training_epochs": epochs.clear() if too_few else epochs}
