"""Reads and transactions that share one opening of the warehouse."""

import shutil
import subprocess
import sys
import threading

import duckdb
import pytest

import attendb
from attendb.schema import linger
from attendb.schema.reader import Reader
from attendb.schema.warehouse import Warehouse
from support.studies import empty_warehouse

COUNT = "SELECT count(*) FROM token_facts"


@pytest.fixture
def warehouse(tmp_path):
    warehouse = Warehouse(shutil.copy(empty_warehouse(), tmp_path / "warehouse.duckdb"))
    warehouse.folder.mkdir()
    return warehouse


@pytest.fixture
def patient(monkeypatch):
    """No timer ends the lingering."""
    monkeypatch.setattr(linger, "IDLE_SECONDS", 600)
    monkeypatch.setattr(linger, "LONGEST_HOLD", 600)


def insert(warehouse, number):
    with warehouse.write() as con:
        con.execute("INSERT INTO token_facts VALUES (?, ?)", [number, str(number)])


def count_elsewhere(warehouse):
    script = "import attendb, sys; print(attendb.sql(sys.argv[1], sys.argv[2]).item())"
    return int(subprocess.check_output([sys.executable, "-c", script, warehouse.path, COUNT]))


@pytest.mark.usefixtures("patient")
def test_reads_and_transactions_each_share_an_opening_but_no_session(warehouse, monkeypatch):
    opened, connect = [], duckdb.connect
    monkeypatch.setattr(duckdb, "connect", lambda *a, **k: opened.append(k["read_only"]) or connect(*a, **k))
    with warehouse.lingering():
        for number in range(3):
            with warehouse.write() as con:
                con.execute("CREATE TEMP TABLE mine AS SELECT 1")
            insert(warehouse, number)
        for _ in range(3):
            with warehouse.read_only() as con:
                con.execute("CREATE TEMP TABLE mine AS SELECT 1")
                assert con.execute(COUNT).fetchall() == [(3,)]
        assert opened == [False, True]
        insert(warehouse, 3)
    assert attendb.sql(warehouse.path, COUNT, wait=0).item() == 4


@pytest.mark.usefixtures("patient")
def test_a_failed_transaction_loses_only_itself_and_frees_the_file(warehouse):
    with warehouse.lingering():
        insert(warehouse, 1)
        with pytest.raises(duckdb.CatalogException), warehouse.write() as con:
            con.execute("INSERT INTO token_facts VALUES (2, 'x'); FROM nowhere")
        assert attendb.sql(warehouse.path, COUNT, wait=0).item() == 1


@pytest.mark.usefixtures("patient")
def test_an_analysts_spill_folder_ends_with_the_query(warehouse):
    with warehouse.lingering():
        Reader(warehouse).sql(COUNT)
        with warehouse.read_only() as con:
            [(folder,)] = con.execute("SELECT current_setting('temp_directory')").fetchall()
    assert folder == f"{warehouse.path}.tmp"


def test_an_idle_read_does_not_block_a_writer(warehouse):
    with warehouse.lingering():
        with warehouse.read_only():
            pass
        insert(Warehouse(warehouse.path), 1)
    assert attendb.sql(warehouse.path, COUNT, wait=0).item() == 1


def test_an_idle_run_does_not_block_a_query(warehouse):
    with warehouse.lingering():
        insert(warehouse, 1)
        assert count_elsewhere(warehouse) == 1


@pytest.mark.usefixtures("patient")
def test_a_run_that_never_pauses_lets_a_query_in(warehouse):
    counts, written = [], 0
    asking = threading.Thread(target=lambda: counts.append(count_elsewhere(warehouse)))
    with warehouse.lingering():
        asking.start()
        while asking.is_alive():
            insert(warehouse, written := written + 1)
    assert 0 < counts[0] <= written


@pytest.mark.usefixtures("patient")
def test_a_glance_takes_the_writers_opening_and_may_hold_a_read(warehouse):
    with warehouse.lingering():
        insert(warehouse, 1)
        with warehouse.glance() as con, warehouse.read_only() as inner:
            assert con.execute("SELECT current_setting('access_mode')").fetchall() != [("read_only",)]
            assert inner.execute(COUNT).fetchall() == [(1,)]
    with warehouse.glance() as con:
        assert con.execute("SELECT current_setting('access_mode')").fetchall() == [("read_only",)]


@pytest.mark.usefixtures("patient")
@pytest.mark.parametrize(("small", "locks_others_out"), [(1 << 30, True), (0, False)])
def test_only_on_a_small_file_does_a_read_take_the_writers_opening(
    warehouse, monkeypatch, small, locks_others_out
):
    monkeypatch.setattr("attendb.schema.warehouse.SMALL_BYTES", small)
    mode = "SELECT current_setting('access_mode') <> 'read_only'"
    with warehouse.lingering():
        insert(warehouse, 1)
        with warehouse.read() as con:
            assert con.execute(mode).fetchall() == [(locks_others_out,)]
        assert not Reader(warehouse).sql(mode).item()
