"""Earlier versions of each audit's aggregates, which outlive the results they came from."""

from typing import Any

from sqlalchemy import BigInteger, Column, DateTime, Double, Integer, String

from attendb.schema.tables.base import table


def _version_table(name: str, *columns: Column[Any]) -> None:
    keys = Column("audit", String, nullable=False), Column("version", Integer, nullable=False)
    table(name, "audit", "aggregate", *keys, *columns)


_version_table(
    "version_facts",
    Column("fingerprint", String, nullable=False),
    Column("created_at", DateTime, nullable=False),
    Column("n_pathways", BigInteger, nullable=False),
)

_version_table(
    "version_edge_facts",
    Column("source", String, nullable=False),
    Column("target", String, nullable=False),
    Column("weight", Double, nullable=False),
)

_version_table(
    "version_evaluation_facts",
    Column("expert", String, nullable=False),
    Column("threshold", Double, nullable=False),
    Column("n_edges", BigInteger, nullable=False),
    Column("e", Double),
)
