"""The private folder that the driver shares with the executors.

Its `parts` are a copy of the warehouse's triplets and gradients, so any of them can be deleted at any time and
is exported again when it is needed. That is also how erasure works here.
"""

import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import duckdb

from attendb.errors import StudyError
from attendb.etl.runs.parquet import define_parquet
from attendb.etl.runs.queries import SQL
from attendb.etl.runs.workspace import Workspace
from attendb.etl.spark.session import stop_session
from attendb.etl.spark.settings import Spark
from attendb.models.files import read_json, write_json
from attendb.schema.queries import Connection

PARTS, WORK = "parts", "work"


def shared_folder(workspace: Workspace, cluster: Spark) -> Path:
    """Named after the warehouse, so that several studies can use one `path`."""
    base = cluster.path or workspace.warehouse.folder
    return base / f"attendb-{workspace.digest(str(workspace.warehouse.path.resolve()))[:16]}"


def _record(workspace: Workspace) -> Path:
    """The list of every shared folder that may still hold this warehouse's data."""
    return workspace.warehouse.folder / "spark.json"


@contextmanager
def work_folder(workspace: Workspace, cluster: Spark) -> Iterator[Path]:
    """A folder that executors can reach. It goes when the block ends, or else at the end of the next run."""
    shared = shared_folder(workspace, cluster)
    write_json(_record(workspace), sorted({*read_json(_record(workspace), []), str(shared)}))
    try:
        for folder in (shared, shared / PARTS, shared / WORK):
            folder.mkdir(mode=0o700, exist_ok=True)
        shared.chmod(0o700)
    except OSError as error:
        raise StudyError(
            f"spark.path: cannot write in {shared.parent}: {error.strerror}. Create or mount that folder."
        ) from None
    with tempfile.TemporaryDirectory(dir=shared / WORK, ignore_cleanup_errors=True) as work:
        yield Path(work)


def match_parts(con: Connection, parts: Path) -> None:
    """Delete each part that holds a sequence which the warehouse does not, and list the rest in `copies`."""
    con.execute("CREATE OR REPLACE TEMP TABLE copies (part VARCHAR, copy_key BIGINT, sequence_key INTEGER)")
    try:
        define_parquet(con, "part_sequences", parts, "*/sequences.parquet")
        con.execute(f"INSERT INTO copies {SQL.text('spark/copies')}")
    except (duckdb.IOException, duckdb.InvalidInputException):  # there is no part, or one is damaged
        pass
    kept = {part for (part,) in con.execute("SELECT DISTINCT part FROM copies").fetchall()}
    for part in parts.iterdir():
        if part.name not in kept:
            shutil.rmtree(part)


def _tidy(workspace: Workspace, cluster: Spark | None) -> None:
    remaining = []
    for folder in map(Path, read_json(_record(workspace), [])):
        if cluster and folder == shared_folder(workspace, cluster) and (folder / PARTS).is_dir():
            shutil.rmtree(folder / WORK, ignore_errors=True)
            with workspace.warehouse.read() as con:
                match_parts(con, folder / PARTS)
            remaining.append(str(folder))
        elif not folder.exists():  # perhaps only unmounted, so look again next time
            remaining.append(str(folder))
        elif re.fullmatch(r"attendb-[0-9a-f]{16}", folder.name):
            shutil.rmtree(folder)
    write_json(_record(workspace), remaining)


@contextmanager
def spark_upkeep(workspace: Workspace, cluster: Spark | None) -> Iterator[None]:
    """At the end of the block, stop Spark and erase from the shared folder what has left the warehouse."""
    try:
        yield
    finally:
        stop_session()
    if _record(workspace).exists():
        _tidy(workspace, cluster)
