"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a label, the amount done and the total."""


def silent(label: str, done: int, total: int) -> None:
    """Report nothing."""
