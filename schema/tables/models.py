"""How well each model predicts, and how its training went."""

from sqlalchemy import Column, Double, Integer, String

from attendb.schema.tables.base import result_table

result_table(
    "score_facts",
    Column("k", Integer),
    Column("split", String, nullable=False),
    Column("metric", String, nullable=False),
    Column("value", Double),
)

result_table(
    "epoch_facts",
    Column("k", Integer),
    Column("phase", String, nullable=False),
    Column("epoch", Integer, nullable=False),
    Column("metric", String, nullable=False),
    Column("value", Double),
)
