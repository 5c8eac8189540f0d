"""What a run must pass before it publishes."""

import json
from typing import Any

from attendb.errors import CheckError, InputError, StudyError
from attendb.etl.release.outline import Outline
from attendb.etl.release.settings import Checks
from attendb.etl.runs.queries import SQL
from attendb.etl.runs.unit import Unit
from attendb.schema.facts import fact, set_fact
from attendb.schema.queries import Connection
from attendb.schema.reader import Reader
from attendb.schema.warehouse import Warehouse

Sizes = dict[str, dict[str, Any]]
"""By kind and name, a row of source_sizes.sql."""


def _sizes(con: Connection, result_ids: list[int] | None = None) -> Sizes:
    rows = SQL.frame(con, "release/source_sizes", results=result_ids).to_dicts()
    return {f"{row['kind']} {row['name']}": row for row in rows}


def record_sizes(con: Connection, outline: Outline) -> None:
    """Make the present sizes those that later runs are held against."""
    named = {
        label: size for label, size in _sizes(con).items() if (size["kind"], size["name"]) in outline.units
    }
    set_fact(con, "sizes", json.dumps(named))


def check_size(unit: Unit, outline: Outline) -> None:
    """Refuse a load or an import that lost too many patients, while the warehouse still shows the one before."""
    source = unit.results.get({"dataset": "load", "audit": "import"}.get(unit.kind, ""))
    if source is None or not (outline.checks or outline.release):
        return
    with unit.warehouse.read() as con:
        published: Sizes = json.loads(fact(con, "sizes") or "{}")
        now = _sizes(con, [source.id])[unit.label]
    # A name that is new is most likely another that has gone.
    renamed = [
        size
        for size in published.values()
        if size["kind"] == unit.kind and size["name"] not in outline.names(unit.kind)
    ]
    drops = []
    for before in [published[unit.label]] if unit.label in published else renamed:
        noun = "patients" if before["patients"] and now["patients"] else "records"
        drops.append((round(1 - now[noun] / before[noun], 9), now[noun], before[noun], noun))
    limit = (outline.checks or Checks()).max_patient_drop
    if not drops or min(drops)[0] <= limit:
        return
    if not unit.workspace.accept_drop:
        drop, left, had, noun = min(drops)
        raise CheckError(
            f"it has {left:,} {noun}, {drop:.1%} fewer than the {had:,} of the last published run, and "
            f"checks.max_patient_drop is {limit:g}. The warehouse and the release keep what they had. If the drop "
            "is intended, run once with --accept-drop."
        )
    with unit.warehouse.write() as con:
        set_fact(con, "sizes", json.dumps(published | {unit.label: now}))


def passes(warehouse: Warehouse, query: str) -> bool:
    """For a report, which leaves it to a run to say what is wrong with a query."""
    try:
        rows = Reader(warehouse).sql(query)
    except InputError:
        return False
    return rows.shape == (1, 1) and rows.item() is True


def build(unit: Unit, spec: Checks, outline: Outline) -> None:
    """The queries of `require`. They are run every time, since one may ask what day it is."""
    failed = []
    unit.warehouse.let_go()  # a reader's settings must end with its query
    for number, query in enumerate(spec.require):
        key = f"checks.require[{number}]"
        try:
            rows = Reader(unit.warehouse).sql(query)
        except InputError as error:
            # DuckDB names the kind of fault first, and goes on to quote values.
            cause = str(error.__cause__ or error)
            cause = cause if cause.startswith(("Binder", "Catalog", "Parser")) else cause.partition(":")[0]
            raise StudyError(f"{key}: {cause}. Try it with `attendb sql`.") from None
        if rows.width != 1 or len(rows) > 1 or (len(rows) and not isinstance(rows.item(), bool | None)):
            raise StudyError(f"{key} must give one true or false, as `SELECT min(value) > 0.7 FROM …` does.")
        if not (len(rows) and rows.item()):
            failed.append(
                f"{key} gave {'false' if len(rows) and rows.item() is False else 'nothing'}: {query}"
            )
    if failed:
        raise CheckError("\n".join([*failed, "Nothing was published."]))
    if not outline.release:
        with unit.warehouse.write() as con:
            record_sizes(con, outline)
