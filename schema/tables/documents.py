"""Texts as loaded, with their labels or mentions."""

from sqlalchemy import BigInteger, Boolean, Column, Integer, String

from attendb.schema.tables.base import result_table

# `content` hashes all that a model is given or scored against. `split` is NULL where the model chooses.
result_table(
    "document_facts",
    "reload",
    Column("document_index", Integer, nullable=False),
    Column("document_id", String, nullable=False),
    Column("pathway_id", String, nullable=False),
    Column("split", String),
    Column("text", String, nullable=False),
    Column("label", String),
    Column("tokenizer", String, nullable=False),
    Column("has_alternatives", Boolean, nullable=False),
    Column("content", String, nullable=False),
    Column("row", BigInteger, nullable=False),
)

result_table(
    "mention_facts",
    "reload",
    Column("document_index", Integer, nullable=False),
    Column("start_char", Integer, nullable=False),
    Column("end_char", Integer, nullable=False),
    Column("label", String, nullable=False),
    Column("alternative", Boolean, nullable=False),
)
