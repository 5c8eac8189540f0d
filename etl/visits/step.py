"""Loading a dataset of patient histories into the warehouse."""

from collections.abc import Mapping
from functools import partial
from pathlib import Path
from types import NoneType

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.etl.runs.stage import Draft, Stage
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
    "rows rejected": (Topic.REJECTED_VISITS, "The view rejected_rows lists them."),
    "rows without a code": (Topic.WITHOUT_A_CODE, "They are left out."),
    "diagnoses unmapped": (
        Topic.UNMAPPED,
        "Each such code is a token of its own; the view codes lists them.",
    ),
    "patients with several birth dates": (Topic.SEVERAL_BIRTHS, "The earliest is used."),
}
_MOSTLY_UNMAPPED = (
    'That is most of them. If the codes are not ICD, set codes = "verbatim"; otherwise check '
    "icd_version, code_separator, missing and, for OMOP, condition_types."
)

LOAD = Stage("load", NoneType, ("etl/visits/*",))


def build(unit: Unit, spec: VisitsDataset) -> None:
    with unit.workspace.scratch() as scratch:
        load = partial(_load, unit, spec, scratch)
        if spec.database:
            from attendb.etl.tables.database import fetch

            unit.stage(
                LOAD,
                load,
                config=spec,
                inputs={"query result": fetch(spec.database, unit.warehouse.wait, scratch)},
            )
        else:
            unit.stage(
                LOAD, load, config=spec, files=unit.workspace.files(source_files(spec), f"{unit.key}.path")
            )


def _load(unit: Unit, spec: VisitsDataset, scratch: Path, draft: Draft) -> None:
    # The batches wait on disk, so that the warehouse stays free while files are read,
    # and the two databases never claim their memory at once.
    workspace = unit.workspace
    waiting: list[tuple[str, Path]] = []
    for part, frame in load_histories(spec, scratch, unit.settings.memory_limit, workspace.progress):
        if part == "rejected":
            frame = frame.with_columns(pl.col("file").str.strip_prefix(f"{workspace.path.parent}/"))
        elif part == "counts":
            _caution(draft, dict(frame.iter_rows()))
        waiting.append((_TABLES[part], scratch / f"{len(waiting)}.arrow"))
        frame.write_ipc(waiting[-1][1], compression="lz4")
    for start in range(0, len(waiting), _BATCHES_A_COMMIT):
        with unit.warehouse.write() as con:
            for table, path in waiting[start : start + _BATCHES_A_COMMIT]:
                append(con, table, pl.read_ipc(path.read_bytes()), draft.id)
    with unit.warehouse.write() as con:
        con.execute("INSERT INTO load_facts VALUES (?, 'visits', TRUE)", [draft.id])


def _caution(draft: Draft, counts: Mapping[str, int]) -> None:
    for item, (topic, cure) in _ADVICE.items():
        if count := counts.get(item):
            most = topic is Topic.UNMAPPED and count > counts["diagnoses read"] / 2
            draft.caution(topic, f"{item.capitalize()}: {count:,}. {_MOSTLY_UNMAPPED if most else cure}")
