"""Copying a release into a PostgreSQL schema, in one transaction: a reader sees the old tables or the new."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

import polars as pl

from attendb.errors import AttendbError, StudyError
from attendb.etl.release.statements import comment_on, create_table
from attendb.etl.release.tables import Table
from attendb.etl.study.release import Postgres
from attendb.schema.queries import identifier

if TYPE_CHECKING:
    from adbc_driver_manager.dbapi import Cursor

CONNECT_SECONDS = 10
_COLUMNS = """
    SELECT table_name::text, column_name::text, data_type::text FROM information_schema.columns
    WHERE table_schema = $1"""


def _password(spec: Postgres) -> str | None:
    if spec.password_env and spec.password_env not in os.environ:
        raise StudyError(
            f"release.postgres.password_env: the variable {spec.password_env} is not set. Set it for `attendb run`."
        )
    return os.environ[spec.password_env] if spec.password_env else None


def _address(spec: Postgres, password: str | None) -> str:
    base, _, query = spec.url.partition("?")
    # Of two equal parameters the later counts, so the study can set its own time-out.
    parameters = [
        f"connect_timeout={CONNECT_SECONDS}",
        query,
        f"password={quote(password, safe='')}" if password else "",
    ]
    return f"{base}?{'&'.join(filter(None, parameters))}"


def copy_release(spec: Postgres, tables: Sequence[Table], wait: float) -> None:
    try:
        from adbc_driver_postgresql import dbapi
    except ImportError:
        raise StudyError(
            "release.postgres needs a driver. Install it: pip install 'attendb[postgres]'"
        ) from None

    password = _password(spec)
    try:
        with dbapi.connect(_address(spec, password)) as con:
            with con.cursor() as cursor:
                _replace(cursor, spec.schema_name, tables, wait)
            con.commit()
    except dbapi.Error as error:
        message = " ".join(str(error).split())
        for secret in (password, quote(password, safe="")) if password else ():
            message = message.replace(secret, "…")  # a malformed address is quoted back whole
        raise AttendbError(
            f"release.postgres: {urlsplit(spec.url).hostname or 'the server'} did not take the release, and keeps what "
            f"it had. The next run tries again. {message}"
        ) from None


def _replace(cursor: "Cursor", schema: str, tables: Sequence[Table], wait: float) -> None:
    def rows(query: str, *values: object) -> list[tuple[str, ...]]:
        cursor.execute(query, values or None)
        return cursor.fetchall()

    rows("SELECT set_config('lock_timeout', $1, true)", f"{max(1, round(wait * 1000))}ms")
    rows("SELECT pg_advisory_xact_lock(hashtext($1))::text", f"attendb {schema}")
    # IF NOT EXISTS would need the right to create schemas even where this one is there.
    if not rows("SELECT nspname::text FROM pg_namespace WHERE nspname = $1", schema):
        cursor.execute(f"CREATE SCHEMA {identifier(schema)}")
    rows("SELECT set_config('search_path', $1, true)", identifier(schema))
    present: dict[str, dict[str, str]] = {}
    for table, column, kind in rows(_COLUMNS, schema):
        present.setdefault(table, {})[column] = kind.upper().removesuffix(" WITHOUT TIME ZONE")
    wanted = {table.name: table.types for table in tables}
    ours = set()
    if {"table_name", "sha256", "floor"} <= present.get("manifest", {}).keys():
        ours = {"manifest", *(name for (name,) in rows("SELECT table_name FROM manifest"))}
    if foreign := sorted(wanted.keys() & present.keys() - ours):
        raise StudyError(
            f"release.postgres.schema: `{schema}` has a table `{foreign[0]}` that attendb did not write. "
            "Choose another `schema`."
        )
    for name in sorted(ours & present.keys()):
        # DELETE neither waits for readers nor loses the grants and views on a table, as TRUNCATE or DROP would.
        if name in wanted and present[name].items() <= wanted[name].items():
            cursor.execute(f"DELETE FROM {identifier(name)}")
            for column in [column for column in wanted[name] if column not in present[name]]:
                cursor.execute(
                    f"ALTER TABLE {identifier(name)} ADD {identifier(column)} {wanted[name][column]}"
                )
        else:
            cursor.execute(f"DROP TABLE {identifier(name)}")
            del present[name]
    for each in tables:
        if each.name not in present:
            cursor.execute(create_table(each))
        for statement in comment_on(each):
            cursor.execute(statement)
        storable = each.rows.with_columns(pl.selectors.string().str.replace_all("\0", "\ufffd", literal=True))
        arrow = storable.to_arrow(compat_level=pl.CompatLevel.oldest())
        cursor.adbc_ingest(each.name, arrow, mode="append", db_schema_name=schema)
