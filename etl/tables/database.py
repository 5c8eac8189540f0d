"""A query on the user's own database, read like a table. The password is only ever in the environment."""

import os
import re
from collections.abc import Generator
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
import sqlalchemy as sa

from attendb.errors import InputError, StudyError
from attendb.etl.tables.connections import UNSET_PASSWORD, encryption_advice, is_loopback, libpq_defaults
from attendb.etl.tables.patience import each_within
from attendb.etl.tables.settings import FileOrQuery

BATCH_ROWS = 50_000


def _url(source: FileOrQuery) -> sa.URL:
    url = sa.make_url(str(source.url))
    if url.get_backend_name() in ("sqlite", "duckdb"):
        file = url.database or ""
        if not (file.startswith("file:") or Path(file).is_file()):  # connecting would create it
            raise InputError(f"{file}: no such database file. Check the url.")
        return url
    url = url.update_query_dict(_protection(source, url))
    if not source.password_env:
        return url
    if source.password_env not in os.environ:
        raise StudyError(UNSET_PASSWORD)
    return url.set(password=os.environ[source.password_env])


def _protection(source: FileOrQuery, url: sa.URL) -> dict[str, str]:
    """The options that keep rows from crossing a network in clear. Only libpq's are known well enough to add."""
    typed = str(source.url)
    if re.fullmatch(r"postgresql(\+psycopg\w*)?", url.drivername):
        try:
            defaults = libpq_defaults(typed)
        except ValueError as error:
            raise StudyError(f"url: {error}.") from None
        return {key: x for key, x in defaults.items() if key != "sslmode" or not source.allow_unencrypted}
    local = url.host and is_loopback(url.host)  # without a host, a data source name may lead anywhere
    if local or source.allow_unencrypted or re.search(r"(?i)\?.*(ssl|tls|encrypt)", typed):
        return {}
    raise StudyError(
        "url: nothing in it asks for encryption, so patients' rows could cross the network in clear. Add the "
        "driver's option for it, such as `?Encrypt=yes` or `?ssl_ca=…`, or set allow_unencrypted = true."
    )


def _text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bytes | memoryview):
        return value.hex()
    text = str(value)
    return text.rstrip("0").removesuffix(".") if "." in text and text.replace(".", "").isdigit() else text


def _failure(source: FileOrQuery, error: Exception) -> InputError:
    cause = getattr(error, "orig", None) or error
    # Faults of connection and syntax are safe to repeat; a fault in the data may quote the value.
    safe = isinstance(error, sa.exc.SQLAlchemyError | ImportError) and not isinstance(error, sa.exc.DataError)
    words = str(cause).strip().partition("\n")[0] if safe else type(cause).__name__
    if password := os.environ.get(source.password_env or ""):
        words = words.replace(password, "***")
    cure = "Install the driver" if isinstance(error, ImportError) else "Check url, query and password_env"
    if isinstance(error, TimeoutError):
        words, cure = str(error), "Check the server, or raise `timeout`"
    elif type(cause).__name__ == "LockNotAvailable":
        cure = "A table is locked. Run again when it is free, or raise `wait`"
    return InputError(f"The query on {source.url} failed: {words}. {cure}.{encryption_advice(words)}")


def save(source: FileOrQuery, wait: float, target: Path) -> None:
    """Run the query, and save its rows as Parquet, in text.

    Nothing is committed. PostgreSQL waits `wait` seconds for a locked table.
    """
    try:
        batches = each_within(source.timeout, _batches(_url(source), str(source.query), wait))
        first = next(batches)
        with pq.ParquetWriter(target, first.schema) as writer:
            for batch in chain([first], batches):
                writer.write(batch)
    except InputError:
        raise
    except Exception as error:  # drivers raise what they like, and a traceback could show the password
        raise _failure(source, error) from None


def _batches(url: sa.URL, query: str, wait: float) -> Generator[pa.RecordBatch, None, None]:
    backend = url.get_backend_name()
    options = {"read_only": True} if backend == "duckdb" else {}
    with sa.create_engine(url, poolclass=sa.NullPool, connect_args=options).connect() as connection:
        if backend == "sqlite":
            connection.exec_driver_sql("PRAGMA query_only = ON")
        elif backend == "postgresql":
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            connection.exec_driver_sql(f"SET LOCAL lock_timeout = {max(1, round(wait * 1000))}")
        streamed = {"stream_results": True, "no_parameters": True}
        result = connection.exec_driver_sql(query, execution_options=streamed)
        given = list(result.keys())
        header = [name + " " * given[:place].count(name) for place, name in enumerate(given)]  # no two alike
        while True:
            rows = result.fetchmany(BATCH_ROWS)
            cells = [pa.array([_text(row[i]) for row in rows], pa.string()) for i in range(len(header))]
            yield pa.record_batch(cells, header)
            if not rows:
                return
