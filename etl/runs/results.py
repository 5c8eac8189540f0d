"""A result: the stored output of one stage, with the record of what it was made from."""

import json
import platform
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import version
from typing import Any

from attendb.schema.facts import claim_keys
from attendb.schema.queries import Connection, execute, identifier, scalar

LIBRARIES = ("attendb", "duckdb", "igraph", "numpy", "polars", "torch", "transformers")


@dataclass
class Result:
    id: int
    stage: str
    fingerprint: str
    state: str = "building"
    details: dict[str, Any] = field(default_factory=dict)
    """Small facts for later stages, such as `weights_hash`. Saved when the stage completes."""
    cautions: dict[str, str] = field(default_factory=dict)
    """Warnings by topic. Saved likewise, and repeated on every run while the result is current."""
    extra_rows: int = 0
    """Rows that it wrote to tables which have no `result_id`."""


def results_of(con: Connection, kind: str, name: str) -> list[Result]:
    query = """
        SELECT result_id, stage, fingerprint, state, details FROM result_facts
        WHERE kind = $kind AND name = $name ORDER BY result_id"""
    rows = execute(con, query, {"kind": kind, "name": name}).fetchall()
    return [
        Result(id_, stage, fingerprint, state, json.loads(details))
        for id_, stage, fingerprint, state, details in rows
    ]


@cache
def _versions() -> str:
    return json.dumps({"python": platform.python_version()} | {name: version(name) for name in LIBRARIES})


def begin_result(con: Connection, parents: list[int], **record: object) -> int:
    """Register a result as building. Ids are never reused, so a vanished parent stays recognisable."""
    result_id = claim_keys(con, "result")
    query = """
        INSERT INTO result_facts
            (result_id, kind, name, stage, state, fingerprint, created_at, seed, config, inputs, details, versions)
        VALUES ($id, $kind, $name, $stage, 'building', $fingerprint, $created_at, $seed, $config, $inputs, '{}',
            $versions)"""
    execute(con, query, {**record, "id": result_id, "versions": _versions()})
    set_parents(con, result_id, parents)
    return result_id


def set_parents(con: Connection, result_id: int, parents: list[int]) -> None:
    con.execute("DELETE FROM parent_facts WHERE result_id = ?", [result_id])
    con.execute("INSERT INTO parent_facts SELECT ?, unnest(?::INTEGER[])", [result_id, parents])


def complete_result(con: Connection, result: Result) -> int:
    """Mark `result` complete, and return how many rows it holds."""
    for topic, message in result.cautions.items():
        con.execute("INSERT INTO caution_facts VALUES (?, ?, ?)", [result.id, topic, message])
    details = json.dumps(result.details)
    con.execute(
        "UPDATE result_facts SET state = 'complete', details = ? WHERE result_id = ?", [details, result.id]
    )
    tables = tables_with(con, "result_id") - {"result_facts", "parent_facts", "caution_facts"}
    counts = " + ".join(
        f"(SELECT count(*) FROM {identifier(table)} WHERE result_id = $id)" for table in tables
    )
    return int(scalar(con, f"SELECT {counts}", id=result.id)) + result.extra_rows


_TABLES_WITH: dict[tuple[str, str, str], set[str]] = {}  # listing columns binds every view, which is slow


def tables_with(con: Connection, column: str) -> set[str]:
    """Our tables that have `column`. Users' own tables are never touched."""
    layout = "SELECT version_num, value FROM alembic_version, warehouse_facts WHERE key = 'tables'"
    [(revision, tables)] = con.execute(layout).fetchall()
    if (column, revision, tables) not in _TABLES_WITH:
        query = """
            SELECT table_name FROM duckdb_columns()
            WHERE column_name = ? AND database_name = current_database() AND schema_name = 'main'"""
        found = {name for (name,) in con.execute(query, [column]).fetchall()}
        _TABLES_WITH[column, revision, tables] = found & set(tables.split(","))
    return set(_TABLES_WITH[column, revision, tables])


def delete_results(con: Connection, result_ids: list[int]) -> None:
    if result_ids:
        listed = ", ".join(str(int(result_id)) for result_id in result_ids)
        tables = sorted(tables_with(con, "result_id"))
        con.execute(
            ";".join(f"DELETE FROM {identifier(table)} WHERE result_id IN ({listed})" for table in tables)
        )
