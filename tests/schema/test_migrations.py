import hashlib
import shutil
import stat

import duckdb
import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

import attendb
from attendb.schema import migration
from attendb.schema.tables import metadata
from attendb.schema.warehouse import Warehouse
from support.studies import IMPORTED, cli, empty_warehouse, write_study

NEXT_MIGRATION = """
import sqlalchemy as sa
from alembic import op

revision, down_revision = "9000", "{head}"

def upgrade():
    op.add_column("triplet_facts", sa.Column("extra", sa.Integer))
    {then}
"""


@pytest.fixture
def path(tmp_path):
    return shutil.copy(empty_warehouse(), tmp_path / "warehouse.duckdb")


def differences(path, expected):
    with migration.engine(path, {}).connect() as connection:
        return compare_metadata(MigrationContext.configure(connection, opts={"compare_type": True}), expected)


def digest(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def test_tables_and_migrations_do_not_drift(path):
    assert differences(path, metadata) == []


def test_the_drift_check_sees_each_kind_of_change(path):
    changed = sa.MetaData()
    for table in metadata.tables.values():
        table.to_metadata(changed)
    changed.tables["visit_facts"].append_column(sa.Column("ward", sa.String))
    changed.tables["token_facts"].c.token.type = sa.Integer()
    changed.tables["lens_facts"].c.lens.nullable = True
    found = {(item[0] if isinstance(item, list) else item)[0] for item in differences(path, changed)}
    assert found == {"add_column", "modify_type", "modify_nullable"}


def test_file_names_give_alembics_own_order():
    scripts = ScriptDirectory(str(migration.FOLDER))
    assert [script.revision for script in scripts.walk_revisions()][::-1] == migration.revisions()


def test_a_new_warehouse_is_private(tmp_path):
    warehouse = Warehouse(tmp_path / "odd 100% #name's [é]" / "w.duckdb")
    assert warehouse.prepare() is None
    assert stat.S_IMODE(warehouse.path.stat().st_mode) == 0o600
    assert stat.S_IMODE(warehouse.folder.stat().st_mode) == 0o700
    assert warehouse.prepare() == migration.revisions()[-1]


def test_a_newer_warehouse_is_refused_untouched(path):
    with duckdb.connect(path) as con:
        con.execute("UPDATE alembic_version SET version_num = '9999'")
    before = digest(path)
    done = cli("run", write_study(path.parent, IMPORTED))
    assert done.returncode == 2
    assert "newer release" in done.stderr
    for refused in (lambda: attendb.migrate(path), lambda: attendb.sql(path, "SELECT 1")):
        with pytest.raises(attendb.NewerWarehouseError):
            refused()
    assert digest(path) == before


def test_other_peoples_files_are_refused_untouched(tmp_path):
    database, text = tmp_path / "theirs.duckdb", tmp_path / "notes.duckdb"
    with duckdb.connect(database) as con:
        con.execute("CREATE TABLE visits AS SELECT 1")
    text.write_text("not a database")
    for path, message in ((database, "not an attendb warehouse"), (text, "cannot be opened")):
        before = digest(path)
        with pytest.raises(attendb.InputError, match=message):
            Warehouse(path).prepare()
        assert digest(path) == before


def add_migration(monkeypatch, tmp_path, then):
    folder = shutil.copytree(migration.FOLDER, tmp_path / "migrations")
    script = NEXT_MIGRATION.format(head=migration.revisions()[-1], then=then)
    (folder / "versions" / "9000_next.py").write_text(script)
    monkeypatch.setattr(migration, "FOLDER", folder)


def test_a_later_migration_keeps_rows_views_and_users_own_objects(path, monkeypatch, tmp_path):
    with duckdb.connect(path) as con:
        con.execute(
            "INSERT INTO triplet_facts VALUES (1, 1, 2, 3, 4, 0.5, TRUE); CREATE VIEW mine AS FROM evaluation"
        )
    head = migration.revisions()[-1]
    add_migration(monkeypatch, tmp_path, "pass")
    assert attendb.migrate(path) == (head, "9000")
    assert attendb.sql(path, "SELECT weight, extra FROM triplet_facts").rows() == [(0.5, None)]
    assert attendb.sql(path, "FROM mine").is_empty()


def test_a_migration_that_fails_changes_nothing(path, monkeypatch, tmp_path):
    head = migration.revisions()[-1]
    add_migration(monkeypatch, tmp_path, "raise RuntimeError('power cut')")
    with pytest.raises(RuntimeError, match="power cut"):
        attendb.migrate(path)
    assert attendb.sql(path, "FROM alembic_version").item() == head
    assert "extra" not in attendb.sql(path, "FROM triplet_facts").columns
