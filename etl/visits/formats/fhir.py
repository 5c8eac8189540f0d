"""A FHIR bulk export in NDJSON: a visit is the Encounter of a Condition, or its day if it has none."""

import glob
import json
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import duckdb
import polars as pl

from attendb.errors import InputError
from attendb.etl.runs import SQL
from attendb.etl.tables.files import read_lines
from attendb.etl.tables.values import as_id
from attendb.etl.visits.folders import Tables, dataset_files
from attendb.etl.visits.formats.fhir_fields import FIELDS, READERS, Row, flatten
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staged, Staging
from attendb.schema.queries import Connection, scalar

BATCH_ROWS = 20_000

# Bytes. The limit is for the whole process, of which the libraries and one batch take a fixed part.
_OUTSIDE_DUCKDB, _LEAST_FOR_DUCKDB, _A_THREAD = 400_000_000, 100_000_000, 50_000_000

_SCHEMA = pl.Schema({**dict.fromkeys(FIELDS, pl.String()), "void": pl.Boolean(), "line": pl.Int64()})
# Numbers stay text, as an id or a code that was written without quotes is still one.
_JSON = json.JSONDecoder(parse_int=str, parse_float=str)
_NDJSON = re.compile(r"(?i)\.(ndjson|jsonl)(\.|$)")
_NO_RESOURCE = "it is not a FHIR R4 resource on one line. Export it again"
_TABLES: dict[str, Staged] = {"Condition": "diagnoses", "Encounter": "encounters", "Patient": "patients"}


def _is_of_other_type(path: Path, encoding: str | None) -> bool:
    """Whether name and first line agree that this is the export's log, or resources that we do not read."""
    if re.search("|".join([*READERS, "Bundle"]), path.name, re.IGNORECASE):
        return False
    first = re.search(r'"resourceType"\s*:\s*"(\w+)"', next(read_lines(path, encoding or "utf-8"), ""))
    return first[1].lower() in path.name.lower() if first else path.name.lower().startswith("log.")


def tables(dataset: VisitsDataset) -> Tables:
    found = [x for x in dataset_files(dataset) if x == dataset.path or _NDJSON.search(x.name)]
    if not found:
        raise InputError(f"{dataset.path} has no .ndjson file. Give the folder of a FHIR bulk export.")
    return {"resources": [path for path in found if not _is_of_other_type(path, dataset.encoding)]}


def _texts(row: Row, line: int) -> Row:
    """A value that is no text, such as a list, raises AttributeError."""
    texts = {name: value.strip() or None for name, value in row.items() if value and name != "void"}
    return texts | {"void": bool(row.get("void")), "line": line}


def _rows(path: Path, dataset: VisitsDataset, staging: Staging) -> Iterator[Row]:
    file = staging.source(path)
    for number, line in enumerate(read_lines(path, dataset.encoding), 1):
        try:
            found = flatten(_JSON.decode(line), dataset, f"{file}/{number}") if line.strip() else ()
            rows = [_texts(row, number) for row in found]
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError, OverflowError):
            staging.bad_rows.report(path, [number], _NO_RESOURCE)
            staging.counts["rows read"] += 1
        else:
            staging.counts["rows read"] += len(rows)
            yield from rows


def _spilling_database(staging: Staging) -> Connection:
    """A database in memory that keeps on disk what does not fit."""
    folder = str(staging.folder)
    con = duckdb.connect(config={"temp_directory": folder, "autoinstall_known_extensions": False})
    limit = scalar(con, "SELECT parse_formatted_bytes($limit)", limit=staging.memory_limit)
    share = max(limit - _OUTSIDE_DUCKDB, _LEAST_FOR_DUCKDB)
    threads = min(pl.thread_pool_size(), share // _A_THREAD)
    con.execute(f"SET memory_limit = '{share}B'; SET threads = {threads}")
    return con.execute("SET enable_progress_bar = false")


def read(dataset: VisitsDataset, staging: Staging) -> None:
    staging.passed_over += [path for path in dataset_files(dataset) if ".json" in path.suffixes]
    pl.DataFrame(schema=_SCHEMA).with_columns(source=0).write_parquet(staging.folder / "fhir-.part")
    for path in staging.each(tables(dataset)["resources"]):
        rows, source = _rows(path, dataset, staging), staging.source(path)
        for number, batch in enumerate(iter(lambda: list(islice(rows, BATCH_ROWS)), [])):  # noqa: B023
            frame = pl.DataFrame(batch, schema=_SCHEMA).with_columns(source=source)
            frame = frame.with_columns(as_id(frame[name]) for name in ("id", "patient_id", "visit_id"))
            frame = staging.leave_out(frame, pl.col("type") == "other", "rows of other resources")
            frame.write_parquet(staging.folder / f"fhir-{source}-{number}.part", compression="lz4")
    parts = f"{glob.escape(str(staging.folder))}/fhir-*"
    with _spilling_database(staging) as con:
        resources = SQL.run(con, "visits/formats/fhir_resources", parts=parts)
        for found in resources.to_arrow_reader(5 * BATCH_ROWS):
            frame = staging.leave_out(pl.DataFrame(found), pl.col("superseded"), "rows with a later version")
            frame = staging.leave_out(frame, pl.col("void"), "rows refuted, cancelled or entered in error")
            frame = frame.rename({"line": "_row"}).sort("source", "_row")
            for (source, kind), part in frame.group_by("source", "type", maintain_order=True):
                staging.add(_TABLES[kind], staging.sources[source], part.drop("source", "type"))
