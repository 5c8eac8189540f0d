"""Our tables, by what they declare. SQLAlchemy is imported only when rows are counted or deleted."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from attendb.schema.tables.base import Erasure, Owner


def _declaring(key: str, value: str) -> list[str]:
    from attendb.schema.tables import metadata

    return sorted(name for name, table in metadata.tables.items() if table.info[key] == value)


def owned_by(owner: "Owner") -> list[str]:
    return _declaring("owner", owner)


def erased_by(erasure: "Erasure") -> list[str]:
    return _declaring("erasure", erasure)
