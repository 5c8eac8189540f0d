"""An audit's aggregates after the pathway filter: G, the important tokens and G′."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, String

from attendb.schema.tables.base import result_table

for _name in ("global_edge_facts", "subgraph_edge_facts"):
    result_table(
        _name,
        "aggregate",
        Column("source", String, nullable=False),
        Column("target", String, nullable=False),
        Column("weight", Double, nullable=False),
        Column("n_pathways", BigInteger, nullable=False),
    )

result_table(
    "token_median_facts",
    "aggregate",
    Column("token", String, nullable=False),
    Column("gradient", Double, nullable=False),
    Column("n_pathways", BigInteger, nullable=False),
)

result_table(
    "importance_facts",
    "aggregate",
    Column("token", String, nullable=False),
    Column("gradient", Double, nullable=False),
    Column("n_pathways", BigInteger, nullable=False),
    Column("rank", Integer, nullable=False),
    Column("important", Boolean, nullable=False),
)

result_table(
    "audit_facts",
    "aggregate",
    *(Column(name, String) for name in ("model", "dataset", "input", "targets")),
    *(Column(name, Integer) for name in ("layer", "n_important", "min_pathways")),
)
