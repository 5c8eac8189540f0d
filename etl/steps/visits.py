"""Loading a dataset of patient histories into the warehouse."""

from pathlib import Path

import polars as pl

from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.sources.histories.load import cautions, load_histories, source_files
from attendb.etl.study.visits import VisitsDataset
from attendb.schema.queries import append

_TABLES = {
    "visits": "visit_facts",
    "patients": "patient_facts",
    "codes": "code_facts",
    "rejected": "rejected_row_facts",
    "counts": "load_count_facts",
}
_BATCHES_A_COMMIT = 10


def build(unit: Unit, spec: VisitsDataset) -> None:
    if spec.url:
        from attendb.etl.sources.histories.database import query_fingerprint

        inputs = {"query result": query_fingerprint(spec, unit.warehouse.wait)}
    else:
        inputs = unit.workspace.hashes(source_files(spec), f"{unit.key}.path")
    unit.stage("load", lambda result: _load(unit, spec, result), config=spec, inputs=inputs)


def _load(unit: Unit, spec: VisitsDataset, result: Result) -> None:
    workspace = unit.workspace
    with workspace.scratch() as scratch:
        # The batches wait on disk, so that the warehouse stays free while files are read,
        # and the two databases never claim their memory at once.
        waiting: list[tuple[str, Path]] = []
        batches = load_histories(
            spec, scratch, unit.study.memory_limit, workspace.progress, unit.warehouse.wait
        )
        for part, frame in batches:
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
