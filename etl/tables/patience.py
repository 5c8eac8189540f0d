"""Waiting for a server for a stated time. Drivers have no limit that holds once a connected server freezes."""

from collections.abc import Generator, Iterator
from concurrent.futures import Future, wait
from contextlib import closing
from itertools import islice
from queue import SimpleQueue
from threading import Thread
from typing import TypeVar

T = TypeVar("T")


def each_within(seconds: float, steps: Generator[T, None, None]) -> Iterator[T]:
    """The items of `steps`, or TimeoutError if one takes longer.

    They run in a thread that is left behind then. If its server wakes, it closes `steps` without a further step.
    """
    wanted: SimpleQueue[Future[list[T]] | None] = SimpleQueue()

    def work() -> None:
        with closing(steps):
            while asked := wanted.get():
                try:
                    asked.set_result(list(islice(steps, 1)))
                except BaseException as error:
                    asked.set_exception(error)

    Thread(target=work, daemon=True).start()
    try:
        while True:
            wanted.put(answer := Future[list[T]]())
            if not wait([answer], seconds).done:
                raise TimeoutError(f"no answer came for {seconds:g} s, the `timeout`")
            if not answer.result():
                return
            yield from answer.result()
    finally:
        wanted.put(None)
