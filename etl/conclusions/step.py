"""The study's conclusions, from the exact views. They are worded anew when a result or their own code changes."""

from collections.abc import Collection
from pathlib import Path
from types import NoneType

import polars as pl

from attendb.analytics import conclusions
from attendb.analytics.conclusions.conclude import conclude
from attendb.analytics.conclusions.tables import Tables
from attendb.analytics.disclosure import Key
from attendb.etl.runs.stage import Draft, Stage
from attendb.etl.runs.unit import Unit
from attendb.schema.queries import Connection, append, identifier

CONCLUDE = Stage("conclude", NoneType)
_NAMED_IN = {"analysis": "effect"} | {kind: kind for kind in ("model", "audit", "ablation", "comparison")}


class StudyViews(dict[str, pl.DataFrame]):
    """Each view is read when first asked for, without the rows of what the study no longer names."""

    def __init__(self, con: Connection, units: Collection[Key]) -> None:
        self._con, self._units = con, units

    def __missing__(self, view: str) -> pl.DataFrame:
        rows = self._con.execute(f"SELECT * FROM {identifier(view)}").pl()
        for column in _NAMED_IN.keys() & rows.columns:
            names = [name for kind, name in self._units if kind == _NAMED_IN[column]]
            rows = rows.filter(pl.col(column).is_in(names).fill_null(True))
        return self.setdefault(view, rows)


def build(unit: Unit, units: Collection[Key]) -> None:
    def store(draft: Draft) -> None:
        with unit.warehouse.write() as con:
            append(con, "conclusion_facts", conclude(Tables(StudyViews(con, units))), draft.id)

    with unit.warehouse.glance() as con:
        query = "SELECT fingerprint FROM results WHERE kind NOT IN ('conclusions', 'release') ORDER BY ALL"
        results = con.execute(query).fetchall()
    modules = sorted(Path(conclusions.__file__).parent.glob("*.py"))
    digest = unit.workspace.digest(results, list(units), [path.read_text("utf-8") for path in modules])
    unit.stage(CONCLUDE, store, config={}, inputs={"results": digest})
