from dataclasses import replace
from datetime import datetime

import polars as pl
import pytest
from pydantic import ValidationError

import attendb
from attendb.errors import AttendbError, StudyError
from attendb.etl.release.postgres import copy_release
from attendb.etl.release.tables import Table, manifest_table
from attendb.etl.study.release import Postgres
from support.postgres import server
from support.releases import AUDIT, ODD_ROWS, ODD_TABLE, write_patients
from support.studies import run


@pytest.fixture(scope="module")
def pg():
    with server() as running:
        yield running


@pytest.fixture
def con(pg, monkeypatch):
    monkeypatch.setenv("BI_PASSWORD", pg.password)
    with pg.connect() as connection:
        connection.execute("DROP SCHEMA IF EXISTS attendb CASCADE")
        yield connection


def numbers(name, *values):
    return Table(name, "Numbers.", {"n": "A number."}, pl.DataFrame({"n": values}))


def copy(pg, *tables, wait=5, **keys):
    spec = Postgres(**{"url": pg.url(), "password_env": "BI_PASSWORD"} | keys)
    copy_release(spec, [*tables, manifest_table(tables, 1, datetime(2026, 1, 1), 5)], wait)


def rows(con, table):
    return con.execute(f"SELECT * FROM attendb.{table}").fetchall()


def test_text_types_and_comments_arrive(pg, con):
    copy(pg, ODD_TABLE, Table("nul", "", {"token": ""}, pl.DataFrame({"token": ["a\0b"]})))
    assert rows(con, "odd") == ODD_ROWS.rows()
    assert rows(con, "nul") == [("a\ufffdb",)]
    assert con.execute("SELECT obj_description('attendb.odd'::regclass)").fetchone() == (
        ODD_TABLE.description,
    )


def test_an_open_reader_and_a_users_view_survive_a_new_release(pg, con):
    copy(pg, numbers("a", 1), numbers("gone", 1))
    con.execute("CREATE VIEW attendb.mine AS SELECT n FROM attendb.a")
    with pg.connect() as reader:
        reader.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        assert rows(reader, "a") == [(1,)]
        copy(pg, numbers("a", 2), wait=0.1)
        assert rows(reader, "a") == [(1,)]
    assert rows(con, "mine") == [(2,)]
    assert con.execute("SELECT to_regclass('attendb.gone')").fetchone() == (None,)
    copy(pg, Table("a", "", {"m": "", "n": ""}, pl.DataFrame({"m": ["new"], "n": [3]})))
    assert rows(con, "mine") == [(3,)]
    assert rows(con, "a") == [(3, "new")]


def test_a_failure_at_the_last_table_changes_nothing(pg, con):
    copy(pg, numbers("a", 1), numbers("b", 1))
    con.execute("ALTER TABLE attendb.b ADD CHECK (n < 2)")
    with pytest.raises(AttendbError, match="keeps what it had"):
        copy(pg, numbers("a", 2), numbers("b", 2))
    assert rows(con, "a") == rows(con, "b") == [(1,)]


def test_a_table_of_someone_elses_is_not_replaced(pg, con):
    con.execute("CREATE SCHEMA attendb; CREATE TABLE attendb.odd AS SELECT 7")
    with pytest.raises(StudyError, match="`odd` that attendb did not write"):
        copy(pg, ODD_TABLE)
    assert rows(con, "odd") == [(7,)]


def test_the_password_comes_from_the_environment_and_is_never_shown(pg, con, monkeypatch):
    for url in ("postgresql://me:secret@127.0.0.1/db", "postgresql://127.0.0.1/db?password=secret"):
        with pytest.raises(ValidationError, match="password_env"):
            Postgres(url=url)
    with pytest.raises(StudyError, match="UNSET_PASSWORD is not set"):
        copy(pg, ODD_TABLE, password_env="UNSET_PASSWORD")
    monkeypatch.setenv("BI_PASSWORD", "wrong secret")
    for url in (pg.url(), f"{pg.url()}?no_such_option=1"):
        with pytest.raises(AttendbError) as failure:
            copy(pg, ODD_TABLE, url=url)
        assert "secret" not in str(failure.value)
    monkeypatch.setenv("PGPASSWORD", pg.password)
    copy(pg, replace(ODD_TABLE, name="plain"), password_env=None)
    assert len(rows(con, "plain")) == len(ODD_ROWS)


def test_a_run_copies_what_it_published_and_retries_only_the_copy(pg, con, tmp_path, monkeypatch):
    section = (
        f'[release]\nformats = ["duckdb"]\npostgres = {{ url = "{pg.url()}", password_env = "BI_PASSWORD" }}'
    )
    study = write_patients(tmp_path, range(7), AUDIT + section)
    with monkeypatch.context() as patch, pytest.raises(AttendbError, match="password authentication failed"):
        patch.setenv("BI_PASSWORD", "wrong")
        run(study)
    assert run(study) == [("release", "postgres")]
    published = attendb.connect(tmp_path / "release/current/attendb.duckdb")
    for name in ("manifest", "global_attention", "audits", "data_dictionary"):
        assert rows(con, name) == published.sql(f"FROM {name}").rows() != []
    assert run(study) == []
