"""What follows when a new release of attendb reads a stored dataset differently."""

import logging

from attendb.etl.runs.queries import SQL
from attendb.etl.runs.unit import Unit
from attendb.etl.tasks.splits import follow_corrections

log = logging.getLogger("attendb")


def note_corrections(unit: Unit) -> None:
    """Compare a new load with the one that other logic made, while the warehouse still has both."""
    if unit.kind != "dataset":
        return
    new = unit.results["load"].id
    with unit.warehouse.read() as con:
        found = SQL.run(con, "pipeline/corrected_records", new=new).fetchone()
    if found is None:
        return
    old, same_inputs, changed = found
    follow_corrections(unit.warehouse, old, new)
    cause = "as this release reads the same data differently" + (
        "" if same_inputs else " or as the data is new"
    )
    log.warning(
        "%s: %s patients or documents differ from those that were stored, %s. CHANGELOG.md lists the corrections. "
        "Stored models keep their splits.",
        *(unit.label, f"{changed:,}", cause),
    )
