"""Whether predictions move when edges are masked or tokens removed."""

from sqlalchemy import BigInteger, Boolean, Column, Double, Integer, SmallInteger, String

from attendb.schema.tables.base import result_table, table

# Like triplets, trials belong to a sequence and outlive a result. `position` is that of the token under
# test, and NULL for edges.
table(
    "trial_facts",
    "sequence",
    "sequence",
    Column("sequence_key", Integer, nullable=False),
    Column("position", SmallInteger),
    Column("removed", String, nullable=False),
    Column("n_removed", Integer, nullable=False),
    Column("change", Double, nullable=False),
    Column("target_drop", Double, nullable=False),
    Column("moved", Boolean, nullable=False),
)

result_table(
    "trial_sample_facts",
    "sequence",
    Column("sequence_key", Integer, nullable=False),
    Column("position", SmallInteger),
    Column("token", String),
)

result_table(
    "faithfulness_facts",
    "aggregate",
    Column("test", String, nullable=False),
    Column("n_pathways", BigInteger),
    Column("change", Double),
    Column("random_change", Double),
    Column("difference_low", Double),
    Column("difference_high", Double),
    Column("target_drop", Double),
    Column("random_target_drop", Double),
    Column("finding", String, nullable=False),
)
