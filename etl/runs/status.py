"""Where a warehouse stands, from the journal alone: it needs no lock on the database."""

from dataclasses import asdict
from typing import Any

from attendb.etl.runs.journal import read_runs
from attendb.etl.runs.lock import current_holder
from attendb.schema.warehouse import Warehouse


def read_status(warehouse: Warehouse) -> dict[str, Any]:
    holder = current_holder(warehouse)
    runs = read_runs(warehouse)
    if holder is None:  # a run that died could not say so itself
        for run in runs:
            run.mark_interrupted()
    exists = warehouse.path.is_file()
    return {
        "warehouse": str(warehouse.path),
        "bytes": warehouse.path.stat().st_size if exists else None,
        "held_by": holder,
        "runs": [asdict(run) for run in reversed(runs)] if exists else [],
    }
