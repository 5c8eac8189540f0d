"""One unit's rows, read from the warehouse: as they are, or with noise."""

from collections.abc import Iterable, Iterator

import polars as pl

from attendb.analytics.disclosure import Key
from attendb.analytics.disclosure.noise import Draws
from attendb.analytics.disclosure.policy import ALLOWED, KINDS, Frames
from attendb.analytics.disclosure.rules import Noisy
from attendb.analytics.disclosure.wording import own_table, settings
from attendb.analytics.experts import PAIR
from attendb.analytics.queries import SQL
from attendb.schema.catalog import views
from attendb.schema.queries import Connection, execute, identifier, scalar


def exact_rows(con: Connection, unit: Key, *more: str) -> dict[str, pl.DataFrame]:
    """The unit's rows in the allowed views and in `more`, and its settings."""
    kind, name = unit
    tables = {}
    for view in (*KINDS[kind], "provenance", *more, "results"):
        columns = views()[view].columns
        own = "kind = $kind AND name" if "name" in columns else identifier(views()[view].key[0])
        query = f"SELECT * FROM {identifier(view)} WHERE {own} = $name"
        tables[view] = execute(con, query, {"kind": kind, "name": name}).pl()
    allowed = settings(tables.pop("results")["config"])
    return tables | {"settings": own_table("settings", unit, allowed)}


def placed(
    con: Connection, unit: Key, exact: Frames, units: Iterable[Key]
) -> Iterator[tuple[str, Noisy, pl.DataFrame]]:
    """The unit's `exact` rows in each view that gets noise, beside the sets of people behind them."""
    sets, names = {}, [name for kind, name in units if kind == "model"]
    models = scalar(con, SQL.text("disclosure/rivals"), name=unit[1], names=names)
    for view, rows in exact.items():
        if isinstance(rule := ALLOWED.get(view), Noisy) and len(rows):
            if (people := rule.people or unit[0]) not in sets:
                query = SQL.text("disclosure/sets", records=f"disclosure/people_{people}")
                sets[people] = execute(con, query, {"kind": unit[0], "name": unit[1]}).pl()
            yield view, rule, rule.placed(rows, sets[people].with_columns(models=models))


def noisy_rows(
    con: Connection, unit: Key, exact: Frames, units: Iterable[Key], floor: int, secret: bytes
) -> Frames:
    """The unit's scores, groups and effects, and the count of what is withheld from them."""
    tables: dict[str, pl.DataFrame] = {}
    withheld = []
    for view, rule, rows in placed(con, unit, exact, units):
        rows = rows.join(tables[rule.part_of], PAIR, "semi") if rule.part_of else rows
        tables[view], lost = rule.released(Draws(rows, secret, floor), rule.shape(exact[view]))
        withheld += [(view, *row) for row in lost.rows()]
    return tables | {"withheld": own_table("withheld", unit, withheld).sort(pl.all())}
