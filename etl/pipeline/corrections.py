"""What a new load changed, and what follows when a new release of attendb reads a stored dataset differently."""

import logging

from attendb.etl.runs import SQL, Unit
from attendb.etl.tasks.splits.training import follow_corrections

log = logging.getLogger("attendb")


def note_changes(unit: Unit, run_id: int) -> None:
    """Compare a new load with the one that it replaces, while the warehouse still has both."""
    if unit.kind != "dataset":
        return
    new = unit.results["load"].id
    with unit.warehouse.read() as con:
        query = """
            SELECT result_id, inputs = (SELECT inputs FROM result_facts WHERE result_id = ?) FROM result_facts
            WHERE kind = 'dataset' AND name = ? AND stage = 'load' AND state = 'current'"""
        old, same_inputs = con.execute(query, [new, unit.name]).fetchone() or (0, False)
        if old == new:
            return
        alike = old in unit.same_logic("load")
        counts = SQL.frame(con, "pipeline/changed_records", old=old, new=new, alike=alike).row(0, named=True)
    added, changed, removed = counts.values()
    row = [run_id, unit.name, added, changed, removed]
    unit.on_publish.append(lambda con: con.execute("INSERT INTO change_facts VALUES (?, ?, ?, ?, ?)", row))
    message = f"{added:,} added, {changed:,} changed, {removed:,} removed"
    log.info("%s: %s", unit.label, message, extra={"fields": {"kind": unit.kind, "name": unit.name} | counts})
    if old and not alike and (differing := changed + max(removed, added if same_inputs else 0)):
        follow_corrections(unit.warehouse, old, new)
        log.warning(
            "%s: %s patients or documents differ from those that were stored, as this release reads the same data "
            "differently%s. CHANGELOG.md lists the corrections. Stored models keep their splits.",
            *(unit.label, f"{differing:,}", "" if same_inputs else " or as the data is new"),
        )
