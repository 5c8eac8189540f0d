"""Bookkeeping: which results exist, where they came from, and what each run did."""

from sqlalchemy import BigInteger, Column, DateTime, Double, Integer, String, Table

from attendb.schema.tables.base import metadata, result_table

Table(
    "warehouse_facts",
    metadata,
    Column("key", String, nullable=False),
    Column("value", String, nullable=False),
)

# A result is `building`, then `complete`, then `current`. Views show current results only.
Table(
    "result_facts",
    metadata,
    Column("result_id", Integer, nullable=False),
    Column("kind", String, nullable=False),
    Column("name", String, nullable=False),
    Column("stage", String, nullable=False),
    Column("state", String, nullable=False),
    Column("fingerprint", String, nullable=False),
    Column("created_at", DateTime, nullable=False),
    Column("seed", BigInteger, nullable=False),
    Column("config", String, nullable=False),
    Column("inputs", String, nullable=False),
    Column("details", String, nullable=False),
    Column("versions", String, nullable=False),
)

result_table("parent_facts", Column("parent_id", Integer, nullable=False))

result_table(
    "caution_facts",
    Column("topic", String, nullable=False),
    Column("message", String, nullable=False),
)

Table(
    "run_facts",
    metadata,
    Column("run_id", Integer, nullable=False),
    Column("started_at", DateTime, nullable=False),
    Column("seconds", Double),
    Column("outcome", String, nullable=False),
)

Table(
    "step_facts",
    metadata,
    Column("run_id", Integer, nullable=False),
    Column("kind", String, nullable=False),
    Column("name", String, nullable=False),
    Column("stage", String),
    Column("outcome", String, nullable=False),
    Column("seconds", Double),
    Column("n_rows", BigInteger),
    Column("error", String),
)
