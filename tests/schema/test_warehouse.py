import shutil
import subprocess
import sys
import threading
from contextlib import contextmanager, suppress

import duckdb
import pytest

import attendb
from attendb.schema.warehouse import Warehouse
from support.studies import empty_warehouse

HOLD = """
import duckdb, sys
con = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "True")
print(flush=True)
input()"""


@pytest.fixture
def path(tmp_path):
    return shutil.copy(empty_warehouse(), tmp_path / "warehouse.duckdb")


@contextmanager
def held(path, read_only):
    command = [sys.executable, "-c", HOLD, path, str(read_only)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        try:
            yield holder
        finally:
            holder.kill()


def test_an_idle_reader_makes_a_writer_name_it(path):
    with (
        held(path, read_only=True) as holder,
        pytest.raises(attendb.WarehouseBusyError, match=f"PID {holder.pid}"),
        Warehouse(path, wait=0.1).write(),
    ):
        pass


def test_a_query_waits_for_a_writer(path):
    with held(path, read_only=False) as holder:
        with pytest.raises(attendb.WarehouseBusyError):
            attendb.sql(path, "SELECT 1", wait=0)
        threading.Timer(0.3, holder.kill).start()
        assert attendb.sql(path, "SELECT 1").item() == 1


def test_an_open_handle_does_not_block_a_writer(path):
    reader = attendb.connect(path)
    assert reader.sql("SELECT count(*) FROM token_facts").item() == 0
    with Warehouse(path, wait=0).write() as con:
        con.execute("INSERT INTO token_facts VALUES (1, 'x')")
    assert reader.sql("SELECT count(*) FROM token_facts WHERE token = ?", ["x"]).item() == 1


def test_a_swallowed_error_cannot_pass_for_a_commit(path):
    with pytest.raises(duckdb.Error), Warehouse(path).write() as con:
        con.execute("INSERT INTO token_facts VALUES (1, 'x')")
        with suppress(duckdb.Error):
            con.execute("INSERT INTO token_facts VALUES (2, NULL)")
    assert attendb.sql(path, "FROM token_facts").is_empty()


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM token_facts",
        "CREATE TABLE mine AS SELECT 1",
        "SELECT 1; DROP VIEW evaluation",
        "COPY (SELECT 1) TO '{path}' (FORMAT csv)",
        "EXPLAIN ANALYZE COPY (SELECT 1) TO '{path}' (FORMAT csv)",
        "EXPLAIN (ANALYZE) COPY (SELECT 1) TO '{path}' (FORMAT csv)",
        "FROM enable_profiling(format = 'json', save_location = '{path}.json')",
        "ATTACH '{path}2' AS other",
        "EXPORT DATABASE '{path}2'",
    ],
)
def test_sql_cannot_write(path, query):
    before = path.read_bytes()
    with pytest.raises(attendb.InputError):
        attendb.sql(path, query.format(path=path))
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


@pytest.mark.parametrize(
    "query",
    [
        "DESCRIBE evaluation",
        "SHOW TABLES",
        "-- a comment\nEXPLAIN (FORMAT json) SELECT 1",
        "EXPLAIN ANALYZE FROM audit_history",
        "PIVOT (SELECT 'a' AS k, 1 AS v) ON k USING sum(v)",
    ],
)
def test_sql_runs_every_kind_of_reading(path, query):
    assert len(attendb.sql(path, query)) > 0


def test_a_missing_database_is_not_created(tmp_path):
    for command in (lambda path: attendb.sql(path, "SELECT 1"), attendb.migrate):
        with pytest.raises(attendb.InputError, match="does not exist"):
            command(tmp_path / "typo.duckdb")
    assert list(tmp_path.iterdir()) == []
