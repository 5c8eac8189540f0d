"""How bytes become text: by the study's `encoding`, or else as charset-normalizer finds."""

from typing import Annotated

from charset_normalizer import from_bytes
from pydantic import AfterValidator, Field


def _known(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, UnicodeError):
        raise ValueError(f'unknown encoding `{name}`. Write a name such as "windows-1250"') from None
    return name


_MEANING = "The encoding of text files, such as `windows-1250`. Unset: UTF-8, UTF-16 or Windows-1252."
Encoding = Annotated[
    Annotated[str, AfterValidator(_known)] | None,
    Field(description=_MEANING, exclude_if=lambda name: not name),
]
"""The key `encoding`. Unset, it is no part of a fingerprint."""


def encoding_of(data: bytes) -> str:
    """UTF-8 if the bytes are valid as that, UTF-16 if they start with its mark, or else Windows-1252."""
    # Codes and ids look like noise in any encoding, so the library gets one character to judge the looks of.
    # It then goes by validity alone. Unmarked UTF-16 is left out, as nearly any bytes are valid in it.
    found = from_bytes(
        data, steps=1, chunk_size=1, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False
    ).best()
    if found is None:
        raise UnicodeError("not UTF-8, UTF-16 or Windows-1252")
    return found.encoding
