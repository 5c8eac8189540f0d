"""Patients' visits as loaded, and the account of each load."""

from sqlalchemy import BigInteger, Boolean, Column, Integer, String

from attendb.schema.tables.base import result_table

result_table(
    "visit_facts",
    "reload",
    Column("patient_id", String, nullable=False),
    Column("visit_index", Integer, nullable=False),
    Column("code_index", Integer, nullable=False),
    Column("age_days", Integer),
    Column("code", String, nullable=False),
)

result_table("patient_facts", "reload", Column("patient_id", String, nullable=False), Column("sex", String))

result_table(
    "code_facts",
    "reload",
    Column("code", String, nullable=False),
    Column("label", String),
    Column("chapter", String),
    Column("unmapped", Boolean, nullable=False),
    Column("n_patients", BigInteger, nullable=False),
)

result_table(
    "load_count_facts",
    "aggregate",
    Column("item", String, nullable=False),
    Column("n", BigInteger, nullable=False),
)

result_table(
    "rejected_row_facts",
    "reload",
    Column("file", String, nullable=False),
    Column("row", BigInteger),
    Column("reason", String, nullable=False),
)

# `holds` is visits or text. `names_people` is whether the source says whose each record is.
result_table(
    "load_facts",
    "aggregate",
    Column("holds", String, nullable=False),
    Column("names_people", Boolean, nullable=False),
)
