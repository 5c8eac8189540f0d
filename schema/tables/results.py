"""Bookkeeping: which results exist, where they came from, and what each run did."""

from sqlalchemy import BigInteger, Column, DateTime, Double, Integer, String

from attendb.schema.tables.base import result_table, table

table(
    "warehouse_facts",
    "warehouse",
    "aggregate",
    Column("key", String, nullable=False),
    Column("value", String, nullable=False),
)

# A result is `building`, then `complete`, then `current`. Views show current results only.
table(
    "result_facts",
    "result",
    "aggregate",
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
    Column("logic", String),  # hashes the stage's SQL and version; caches are shared only under the same
    Column("asked", String),  # as `fingerprint`, but of only those settings that the user typed
)

result_table("parent_facts", "aggregate", Column("parent_id", Integer, nullable=False))

result_table(
    "caution_facts",
    "aggregate",
    Column("topic", String, nullable=False),
    Column("message", String, nullable=False),
    Column("subject", String),  # the expert, module or k that it is about
)

table(
    "run_facts",
    "warehouse",
    "aggregate",
    Column("run_id", Integer, nullable=False),
    Column("started_at", DateTime, nullable=False),
    Column("seconds", Double),
    Column("outcome", String, nullable=False),
)

table(
    "step_facts",
    "warehouse",
    "compact",
    Column("run_id", Integer, nullable=False),
    Column("kind", String, nullable=False),
    Column("name", String, nullable=False),
    Column("stage", String),
    Column("outcome", String, nullable=False),
    Column("seconds", Double),
    Column("n_rows", BigInteger),
    Column("error", String),
)
