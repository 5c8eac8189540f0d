"""Two audits side by side, and one audit's cohort by subgroup."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, String

from attendb.schema.tables.base import result_table

result_table(
    "comparison_facts", "aggregate", *(Column(f"audit_{side}", String, nullable=False) for side in "ab")
)

# One row to a pair that either audit's G holds.
result_table(
    "comparison_edge_facts",
    "aggregate",
    Column("source", String, nullable=False),
    Column("target", String, nullable=False),
    *(Column(f"weight_{side}", Double) for side in "ab"),
    *(Column(f"n_pathways_{side}", BigInteger) for side in "ab"),
    *(Column(f"in_subgraph_{side}", Boolean, nullable=False) for side in "ab"),
)

result_table(
    "subgroup_facts",
    "aggregate",
    Column("attribute", String, nullable=False),
    Column("subgroup", String, nullable=False),
    Column("step", Integer, nullable=False),
    Column("filter", String, nullable=False),
    Column("in_cohort", Boolean, nullable=False),
    Column("n_pathways", BigInteger),
)
