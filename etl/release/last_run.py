"""Telling a release's readers when the study last ran and how that ended, so that a quiet night is not a failed one."""

import os
from datetime import UTC, datetime
from typing import Literal

import polars as pl

from attendb.analytics.disclosure.ledger import ledger_mark
from attendb.errors import AttendbError
from attendb.etl.release.disclosed import check_folder
from attendb.etl.release.outline import Outline
from attendb.etl.release.postgres import write_tables
from attendb.etl.release.tables import TIME, Table
from attendb.etl.release.versions import Versions, read_manifest
from attendb.models.files import replacing

Outcome = Literal["done", "failed", "check failed", "interrupted"]

NAME = "last_run"
_COLUMNS = {
    "ended_at": "When it ended, in UTC. A run that was killed, or never began, leaves the time before.",
    "outcome": "done, failed, check failed or interrupted.",
    "version": "The newest version in the release folder. NULL if there is none.",
    "published_at": "When that version was written, in UTC.",
}


def _table(outcome: Outcome, versions: Versions) -> Table:
    manifest, ended = read_manifest(versions.current), datetime.now(UTC).replace(microsecond=0)
    published = datetime.fromisoformat(manifest["created_at"]) if manifest else None
    rows = pl.DataFrame([(ended, outcome, manifest.get("version"), published)], list(_COLUMNS), orient="row")
    rows = rows.cast({"ended_at": pl.Datetime(), "version": pl.Int64, "published_at": pl.Datetime()})
    return Table(NAME, "The last run that was meant to publish.", _COLUMNS, rows)


def announce(outline: Outline, outcome: Outcome) -> None:
    """Beside the versions, and in PostgreSQL. If the server does not take it, the folder says that the run failed."""
    warehouse, spec = outline.workspace.warehouse, outline.release
    assert spec is not None
    check_folder(outline, spec)
    versions = Versions.of(spec, outline.workspace.umask)
    try:
        if spec.postgres:
            write_tables(outline, spec.postgres, ledger_mark(warehouse).id, [_table(outcome, versions)])
    except AttendbError:
        outcome = "failed" if outcome == "done" else outcome
        raise
    finally:
        _write_file(versions, _table(outcome, versions), warehouse.wait)


def _write_file(versions: Versions, table: Table, wait: float) -> None:
    text, path = table.rows.write_csv(datetime_format=TIME).encode(), versions.path / f"{NAME}.csv"
    try:
        if path.exists() and path.read_bytes().splitlines()[:-1] != text.splitlines()[:-1]:
            raise AttendbError(f"release.path: {path} is not as attendb wrote it. Move it away.")
        with versions.locked(wait), replacing(path) as file:
            os.fchmod(file.fileno(), versions.mode & 0o444)
            file.write(text)
    except OSError as error:
        raise AttendbError(f"Cannot write {path}: {error.strerror}. Check its rights and the disk.") from None
