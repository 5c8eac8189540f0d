"""Two steps of a stream side by side. DuckDB, Arrow and polars let go of Python's lock while they work."""

from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from typing import TypeVar

import polars as pl

T = TypeVar("T")


def ahead(items: Iterable[T]) -> Iterator[T]:
    """The same items and errors in the same order, each made in another thread while the one before is in use."""
    if pl.thread_pool_size() == 1:
        yield from items
        return
    source = iter(items)
    with ThreadPoolExecutor(1) as pool:
        coming = pool.submit(list, islice(source, 1))
        while made := coming.result():
            coming = pool.submit(list, islice(source, 1))
            yield made.pop()
