"""Experts' edges, and G′ scored against them."""

from sqlalchemy import BigInteger, Column, Double, String

from attendb.schema.tables.base import result_table

result_table(
    "expert_edge_facts",
    Column("expert", String, nullable=False),
    Column("source", String, nullable=False),
    Column("target", String, nullable=False),
    Column("weight", Double, nullable=False),
)

result_table(
    "evaluation_facts",
    Column("expert", String, nullable=False),
    Column("threshold", Double, nullable=False),
    Column("n_edges", BigInteger, nullable=False),
    Column("w_in", Double),
    Column("w_out", Double),
    Column("e", Double),
)
