"""The metadata that every table joins, and the shape that most of them share.

Fact tables have no keys or indexes, since DuckDB cannot alter a table that has them.
"""

from typing import Any

from sqlalchemy import Column, Integer, MetaData, Table

metadata = MetaData()


def result_table(name: str, *columns: Column[Any]) -> Table:
    """A table whose rows belong to one result, and are deleted when that result is replaced."""
    return Table(name, metadata, Column("result_id", Integer, nullable=False), *columns)
