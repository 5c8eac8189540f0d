"""Waiting for a server for a stated time. Drivers have no limit that holds once a connected server freezes."""

from collections.abc import Generator, Iterator
from contextlib import closing
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, TypeVar

T = TypeVar("T")


def each_within(seconds: float, steps: Generator[T, None, None]) -> Iterator[T]:
    """The items of `steps`, or TimeoutError if one takes longer.

    They run in a thread that is left behind then. If its server wakes, it closes `steps` without a further step.
    """
    wanted: SimpleQueue[bool] = SimpleQueue()
    answers: SimpleQueue[tuple[Any, BaseException | None]] = SimpleQueue()

    def work() -> None:
        with closing(steps):
            while wanted.get():
                try:
                    answers.put((next(steps), None))
                except BaseException as error:
                    answers.put((None, error))

    Thread(target=work, daemon=True).start()
    try:
        while True:
            wanted.put(True)
            try:
                item, error = answers.get(timeout=seconds)
            except Empty:
                raise TimeoutError(f"no answer came for {seconds:g} s, the `timeout`") from None
            if isinstance(error, StopIteration):
                return
            if error:
                raise error
            yield item
    finally:
        wanted.put(False)
