"""A query on the user's own database, read like a table. The password is only ever in the environment."""

import hashlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import polars as pl
import sqlalchemy as sa

from attendb.errors import InputError, StudyError
from attendb.etl.study.visits import VisitsDataset

BATCH_ROWS = 50_000

_READ_ONLY = {"sqlite": "PRAGMA query_only = ON", "postgresql": "SET TRANSACTION READ ONLY"}


def _url(dataset: VisitsDataset) -> sa.URL:
    url = sa.make_url(dataset.url or "")
    if url.get_backend_name() in ("sqlite", "duckdb") and not (url.database or "").startswith("file:"):
        if not Path(url.database or "").is_file():  # connecting would create it
            raise InputError(f"{url.database}: no such database file. Check the url.")
    elif dataset.password_env:
        if dataset.password_env not in os.environ:
            # The name stays out of the message, in case the password itself was typed there.
            raise StudyError(
                "The environment variable that password_env names is not set. Set it to the password."
            )
        return url.set(password=os.environ[dataset.password_env])
    return url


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
    return InputError(f"The query on {dataset.url} failed: {words}. {cure}.")


def query_batches(dataset: VisitsDataset) -> Iterator[tuple[list[str], pl.DataFrame]]:
    """The header with each batch of rows, as text in columns named by place. Nothing is committed."""
    try:
        url = _url(dataset)
        options = {"read_only": True} if url.get_backend_name() == "duckdb" else {}
        engine = sa.create_engine(url, poolclass=sa.NullPool, connect_args=options)
        with engine.connect() as connection:
            if read_only := _READ_ONLY.get(url.get_backend_name()):
                connection.exec_driver_sql(read_only)
            streamed = {"stream_results": True, "no_parameters": True}
            result = connection.exec_driver_sql(dataset.query or "", execution_options=streamed)
            header, first = list(result.keys()), 1
            while (rows := result.fetchmany(BATCH_ROWS)) or first == 1:
                cells = {str(i): [_text(row[i]) for row in rows] for i in range(len(header))}
                frame = pl.DataFrame(cells, schema=dict.fromkeys(cells, pl.String))
                yield header, frame.with_row_index("_row", first)
                first += len(rows) or 1
    except InputError:
        raise
    except Exception as error:  # drivers raise what they like, and a traceback could show the password
        raise _failure(dataset, error) from None


def query_fingerprint(dataset: VisitsDataset) -> str:
    """A hash of the result that does not depend on the order of its rows."""
    total, columns = 0, ""
    for header, frame in query_batches(dataset):
        columns = repr(header)
        for row in frame.drop("_row").iter_rows():
            total += int.from_bytes(hashlib.blake2b(repr(row).encode(), digest_size=16).digest())
    return hashlib.sha256(f"{columns}{total}".encode()).hexdigest()
