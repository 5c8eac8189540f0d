"""Loading a dataset of patient histories into the warehouse.

A load lists all its patients, but writes the visits only of those who have changed. The visits of the others stay
with the earlier load, and pass to the new one in the transaction that makes it current.
"""

from functools import partial
from itertools import islice
from types import NoneType

import polars as pl

from attendb.etl.runs import SQL, Draft, Stage, Unit
from attendb.etl.runs.ahead import ahead
from attendb.etl.tables.sources import sources
from attendb.etl.visits.cautions import cautions, refuse_absent_kinds
from attendb.etl.visits.changes import Earlier
from attendb.etl.visits.people import read_groups, read_splits, splits_file, store_groups, store_splits
from attendb.etl.visits.reading import Load, source_files
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staging
from attendb.schema.queries import Connection, append, execute

_BATCHES_A_COMMIT = 10
_IN_ANY_ORDER = "SET SESSION preserve_insertion_order = false"  # which halves the work of an insert

LOAD = Stage("load", NoneType, version=4)


def build(unit: Unit, spec: VisitsDataset, for_outcomes: bool) -> None:
    """Only a load `for_outcomes` keeps each patient's day of birth, by which a prediction time becomes an age."""
    if splits := splits_file(spec):  # so that a missing file is blamed on its own key
        unit.workspace.files({"splits": splits}, unit.key)
    paths, workspace = source_files(spec), unit.workspace
    with sources(unit, spec, [*paths, *filter(None, [splits])]) as source, workspace.scratch() as scratch:
        tables, limit = paths or source.tables, unit.settings.memory_limit
        load = partial(_load, unit, Staging(spec, tables, scratch, for_outcomes, limit, workspace.progress))
        config = spec.model_dump() | {"for_outcomes": for_outcomes}
        new = unit.stage(LOAD, load, config=config, files=source.files, inputs=source.inputs).id
    if old := _before(unit, new):
        unit.before_publish.append(partial(_hand_over, {"old": old, "new": new}))


def _before(unit: Unit, new: int) -> int | None:
    """The current load, if `new` is to replace it and may take its rows."""
    return next((old.id for old in unit.earlier(LOAD) if old.id < new), None)


def _hand_over(loads: dict[str, int], con: Connection) -> None:
    stayed = f"result_id = $old AND patient_id NOT IN (\n{SQL.text('visits/departed')}\n)"
    for table in ("visit_facts", "stay_facts"):
        execute(con, f"UPDATE {table} SET result_id = $new WHERE {stayed}", loads)


def _list_unchanged(con: Connection, load: Load, **bound: object) -> None:
    """List the `unchanged` patients of the load `old` in the `new` one, and count them."""
    listed = "FROM patient_facts SEMI JOIN unchanged USING (content) WHERE result_id = $old"
    copy = f"INSERT INTO patient_facts SELECT * REPLACE ($new AS result_id, NULL AS split) {listed}"
    execute(con.execute(_IN_ANY_ORDER), copy, bound)
    sums = ", ".join(f"sum(counts[{place + 1}])" for place in range(len(load.items)))
    load.add_counts(execute(con, f"SELECT {sums} {listed}", bound).fetchall()[0])
    holders = execute(con, SQL.text("visits/kept_codes", departed="visits/departed"), bound)
    load.vocabulary.add_holders(holders.pl())


def _load(unit: Unit, staging: Staging, draft: Draft) -> None:
    spec, tables, old = staging.dataset, staging.tables, _before(unit, draft.id)
    given, load = read_splits(spec, tables), Load(staging)
    query = "SELECT content FROM patient_facts WHERE result_id = $old AND content IS NOT NULL"
    earlier = Earlier(unit.warehouse.frame(query, old=old)["content"], (LOAD.version, unit.forced))
    batches = load.patients(earlier)
    for due in ahead(iter(lambda: list(islice(batches, _BATCHES_A_COMMIT)), [])):
        with unit.warehouse.write() as con:
            con.execute(_IN_ANY_ORDER)
            for table in due[0]:
                append(con, table, pl.concat(rows[table] for rows in due), draft.id)
    if len(earlier.unchanged):
        with unit.warehouse.write() as con:
            _list_unchanged(con, load, unchanged=earlier.unchanged, old=old, new=draft.id)
    for rejected in load.rejected():
        relative = pl.col("file").str.strip_prefix(f"{unit.workspace.path.parent}/")
        unit.store(draft, rejected_row_facts=rejected.with_columns(relative))
    unit.store(draft, **load.summary())
    refuse_absent_kinds(staging)
    for topic, message in cautions(staging).items():
        draft.caution(topic, message)
    groups = read_groups(unit.key, spec, tables) if spec.groups else None
    with unit.warehouse.write() as con:
        if given is not None:
            store_splits(con, draft.id, given, splits_file(spec) or "split_column")
        if groups is not None:
            store_groups(con, draft.id, groups)
        con.execute("INSERT INTO load_facts VALUES (?, 'visits', TRUE)", [draft.id])
