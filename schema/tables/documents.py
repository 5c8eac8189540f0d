"""Texts as loaded, with their labels or mentions."""

from sqlalchemy import BigInteger, Boolean, Integer, String

from attendb.schema.tables.base import optional, required, result_table

# `content` hashes all that a model is given or scored against. `split` is NULL where the model chooses.
# `annotations` is a JSON object with a list for each further CoNLL column.
result_table(
    "document_facts",
    "reload",
    required(Integer, "document_index"),
    required(String, "document_id pathway_id"),
    optional(String, "split"),
    required(String, "text"),
    optional(String, "label"),
    required(String, "tokenizer"),
    required(Boolean, "has_alternatives"),
    required(String, "content"),
    required(BigInteger, "row"),
    optional(String, "annotations"),
)

result_table(
    "mention_facts",
    "reload",
    required(Integer, "document_index start_char end_char"),
    required(String, "label"),
    required(Boolean, "alternative"),
)
