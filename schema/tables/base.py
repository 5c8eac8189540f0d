"""The metadata that every table joins, and what each declares: who owns its rows, and how a patient leaves them.

Fact tables have no keys or indexes, since DuckDB cannot alter a table that has them.
"""

from typing import Any, Literal

from sqlalchemy import Column, Integer, MetaData, Table

metadata = MetaData()

Owner = Literal["result", "sequence", "audit", "warehouse"]
"""Rows are deleted with the owner that their `result_id`, `sequence_key` or `audit` names."""

Erasure = Literal[
    "aggregate",  # no row is about one person
    "reload",  # with the next load of the dataset, which replaces the result
    "sequence",  # by `sequence_key`
    "document",  # by `result_id` and `document_key`
    "outdated",  # all rows of a result, once its dataset has changed
    "compact",  # by `attendb compact`: rows that could quote a person, but name none
]


def table(name: str, owner: Owner, erasure: Erasure, *columns: Column[Any]) -> None:
    Table(name, metadata, *columns, info={"owner": owner, "erasure": erasure})


def result_table(name: str, erasure: Erasure, *columns: Column[Any]) -> None:
    table(name, "result", erasure, Column("result_id", Integer, nullable=False), *columns)
