"""A query on the user's own database, read like a table. The password is only ever in the environment."""

import hashlib
import os
import re
from collections.abc import Generator, Iterator
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from attendb.errors import InputError, StudyError
from attendb.etl.patience import each_within
from attendb.etl.study.connections import UNSET_PASSWORD, encryption_advice, is_loopback, libpq_defaults
from attendb.etl.study.visits import VisitsDataset

BATCH_ROWS = 50_000


def _url(dataset: VisitsDataset) -> sa.URL:
    url = sa.make_url(dataset.url or "")
    if url.get_backend_name() in ("sqlite", "duckdb"):
        file = url.database or ""
        if not (file.startswith("file:") or Path(file).is_file()):  # connecting would create it
            raise InputError(f"{file}: no such database file. Check the url.")
        return url
    url = url.update_query_dict(_protection(dataset, url))
    if not dataset.password_env:
        return url
    if dataset.password_env not in os.environ:
        raise StudyError(UNSET_PASSWORD)
    return url.set(password=os.environ[dataset.password_env])


def _protection(dataset: VisitsDataset, url: sa.URL) -> dict[str, str]:
    """The options that keep rows from crossing a network in clear. Only libpq's are known well enough to add."""
    typed = dataset.url or ""
    if re.fullmatch(r"postgresql(\+psycopg\w*)?", url.drivername):
        try:
            defaults = libpq_defaults(typed)
        except ValueError as error:
            raise StudyError(f"url: {error}.") from None
        return {
            key: value for key, value in defaults.items() if key != "sslmode" or not dataset.allow_unencrypted
        }
    local = url.host and is_loopback(url.host)  # without a host, a data source name may lead anywhere
    if local or dataset.allow_unencrypted or re.search(r"(?i)\?.*(ssl|tls|encrypt)", typed):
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


def _failure(dataset: VisitsDataset, error: Exception) -> InputError:
    cause = getattr(error, "orig", None) or error
    # Faults of connection and syntax are safe to repeat; a fault in the data may quote the value.
    in_data = isinstance(error, sa.exc.DataError) or not isinstance(
        error, sa.exc.SQLAlchemyError | ImportError
    )
    words = type(cause).__name__ if in_data else str(cause).strip().partition("\n")[0]
    if password := os.environ.get(dataset.password_env or ""):
        words = words.replace(password, "***")
    cure = "Install the driver" if isinstance(error, ImportError) else "Check url, query and password_env"
    if isinstance(error, TimeoutError):
        words, cure = str(error), "Check the server, or raise `timeout`"
    elif type(cause).__name__ == "LockNotAvailable":
        cure = "A table is locked. Run again when it is free, or raise `wait`"
    return InputError(f"The query on {dataset.url} failed: {words}. {cure}.{encryption_advice(words)}")


def query_batches(dataset: VisitsDataset, wait: float) -> Iterator[tuple[list[str], pl.DataFrame]]:
    """The header with each batch of rows, as text in columns named by place. Nothing is committed.

    PostgreSQL waits `wait` seconds for a locked table.
    """
    try:
        yield from each_within(dataset.timeout, _batches(_url(dataset), dataset.query or "", wait))
    except InputError:
        raise
    except Exception as error:  # drivers raise what they like, and a traceback could show the password
        raise _failure(dataset, error) from None


def _batches(url: sa.URL, query: str, wait: float) -> Generator[tuple[list[str], pl.DataFrame], None, None]:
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
        header, first = list(result.keys()), 1
        while (rows := result.fetchmany(BATCH_ROWS)) or first == 1:
            cells = {str(i): [_text(row[i]) for row in rows] for i in range(len(header))}
            frame = pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))
            yield header, frame.with_row_index("_row", first)
            first += len(rows) or 1


def query_fingerprint(dataset: VisitsDataset, wait: float) -> str:
    """A hash of the result that does not depend on the order of its rows."""
    total, columns = 0, ""
    for header, frame in query_batches(dataset, wait):
        columns = repr(header)
        for row in frame.drop("_row").iter_rows():
            total += int.from_bytes(hashlib.blake2b(repr(row).encode(), digest_size=16).digest())
    return hashlib.sha256(f"{columns}{total}".encode()).hexdigest()
