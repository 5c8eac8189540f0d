"""The log of an ablation. One result holds one value of k; `document_key` numbers its documents."""

from typing import Any

from sqlalchemy import REAL, Boolean, Column, Integer, String

from attendb.schema.tables.base import result_table


def _document_table(name: str, *columns: Column[Any]) -> None:
    result_table(name, "document", Column("document_key", Integer, nullable=False), *columns)


def _confusion(prefix: str = "") -> list[Column[int]]:
    return [Column(prefix + count, Integer, nullable=False) for count in ("tp", "fp", "fn")]


# A document's row commits together with all its other rows, so it is also the record of progress.
_document_table(
    "ablated_document_facts",
    Column("model", String, nullable=False),
    Column("dataset", String, nullable=False),
    Column("k", Integer, nullable=False),
    Column("document_id", String, nullable=False),
    Column("pathway_id", String, nullable=False),
    Column("split", String, nullable=False),
    Column("content", String, nullable=False),
    Column("label", String),
    Column("predicted_label", String),
    Column("probability", REAL),
    *_confusion(),
    Column("random_tvd", REAL),
    *_confusion("random_"),
)

_document_table(
    "ablated_token_facts",
    Column("position", Integer, nullable=False),
    Column("token", String, nullable=False),
    Column("start_char", Integer, nullable=False),
    Column("end_char", Integer, nullable=False),
    Column("outcome", String, nullable=False),
)

_document_table(
    "ablated_span_facts",
    Column("predicted", Boolean, nullable=False),
    Column("start_char", Integer, nullable=False),
    Column("end_char", Integer, nullable=False),
    Column("label", String, nullable=False),
)

# Each activation is a leave-one-out case, so `tvd` is set exactly where `active` is true.
_document_table(
    "activation_facts",
    Column("direction", String, nullable=False),
    Column("position", Integer, nullable=False),
    Column("module", String, nullable=False),
    Column("selection", REAL, nullable=False),
    Column("active", Boolean, nullable=False),
    Column("hit", Boolean),
    Column("tvd", REAL),
)

# In tagging, the cases of a module and direction are decoded together, and `position` is NULL.
_document_table(
    "case_count_facts",
    Column("direction", String, nullable=False),
    Column("position", Integer),
    Column("module", String, nullable=False),
    *_confusion(),
)

_document_table("module_off_facts", Column("module", String, nullable=False), *_confusion())
