"""Loading a dataset of patient histories into the warehouse."""

from collections.abc import Mapping
from pathlib import Path

import polars as pl

from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.visits.reading import load_histories, source_files
from attendb.etl.visits.settings import VisitsDataset
from attendb.schema.queries import append

_TABLES = {
    "visits": "visit_facts",
    "patients": "patient_facts",
    "codes": "code_facts",
    "rejected": "rejected_row_facts",
    "counts": "load_count_facts",
}
_BATCHES_A_COMMIT = 10
_ADVICE = {
    "rows rejected": "The view rejected_rows lists them.",
    "rows without a code": "They are left out.",
    "diagnoses unmapped": "Each such code is a token of its own; the view codes lists them.",
    "patients with several birth dates": "The earliest is used.",
}


def build(unit: Unit, spec: VisitsDataset) -> None:
    with unit.workspace.scratch() as scratch:
        if spec.database:
            from attendb.etl.tables.database import fetch

            inputs = {"query result": fetch(spec.database, unit.warehouse.wait, scratch)}
        else:
            inputs = unit.workspace.hashes(source_files(spec), f"{unit.key}.path")
        unit.stage("load", lambda result: _load(unit, spec, scratch, result), config=spec, inputs=inputs)


def _load(unit: Unit, spec: VisitsDataset, scratch: Path, result: Result) -> None:
    # The batches wait on disk, so that the warehouse stays free while files are read,
    # and the two databases never claim their memory at once.
    workspace = unit.workspace
    waiting: list[tuple[str, Path]] = []
    for part, frame in load_histories(spec, scratch, unit.study.memory_limit, workspace.progress):
        if part == "rejected":
            frame = frame.with_columns(pl.col("file").str.strip_prefix(f"{workspace.path.parent}/"))
        elif part == "counts":
            result.cautions |= cautions(dict(frame.iter_rows()))
        waiting.append((_TABLES[part], scratch / f"{len(waiting)}.arrow"))
        frame.write_ipc(waiting[-1][1], compression="lz4")
    for start in range(0, len(waiting), _BATCHES_A_COMMIT):
        with unit.warehouse.write() as con:
            for table, path in waiting[start : start + _BATCHES_A_COMMIT]:
                append(con, table, pl.read_ipc(path.read_bytes()), result.id)


def cautions(counts: Mapping[str, int]) -> dict[str, str]:
    """What the user should hear about a load with these counts, by topic."""
    advice = dict(_ADVICE)
    if counts["diagnoses unmapped"] > counts["diagnoses read"] / 2:
        advice["diagnoses unmapped"] = (
            'That is most of them. If the codes are not ICD, set codes = "verbatim"; otherwise check '
            "icd_version, code_separator, missing and, for OMOP, condition_types."
        )
    return {
        item.replace(" ", "_"): f"{item[0].upper()}{item[1:]}: {counts[item]:,}. {cure}"
        for item, cure in advice.items()
        if counts.get(item)
    }
