"""Person-level attention: cohorts, sequences, triplets and gradients.

Triplets belong to a sequence, and a result lists its sequences in `member_facts`. So a new result
shares every unchanged sequence with the one before it, and an interrupted one has lost nothing.
"""

from sqlalchemy import REAL, BigInteger, Boolean, Column, Integer, SmallInteger, String

from attendb.schema.tables.base import result_table, table

table(
    "token_facts",
    "warehouse",
    "compact",
    Column("token_id", Integer, nullable=False),
    Column("token", String, nullable=False),
)

table(
    "lens_facts",
    "warehouse",
    "aggregate",
    Column("lens_id", Integer, nullable=False),
    Column("lens", String, nullable=False),
)

# `content` hashes all that the model is given for the sequence. `cut` is the index of the predicted visit.
result_table(
    "cohort_facts",
    "outdated",
    Column("sequence_id", String, nullable=False),
    Column("pathway_id", String, nullable=False),
    Column("content", String, nullable=False),
    Column("cut", Integer),
)

result_table(
    "attrition_facts",
    "aggregate",
    Column("step", Integer, nullable=False),
    Column("filter", String, nullable=False),
    Column("n_pathways", BigInteger, nullable=False),
)

# `capture` hashes the weights and the settings that the stored values depend on.
table(
    "sequence_facts",
    "sequence",
    "sequence",
    Column("sequence_key", Integer, nullable=False),
    Column("audit", String, nullable=False),
    Column("dataset", String),
    Column("capture", String, nullable=False),
    Column("content", String),
    Column("sequence_id", String, nullable=False),
    Column("pathway_id", String, nullable=False),
    Column("target", String),
    Column("rank", Integer),
    Column("probability", REAL),
    Column("in_top_k", Boolean, nullable=False),
    Column("correct", Boolean, nullable=False),
    Column("truncated", Boolean),
)

# `pathway_key` numbers the result's pathways from 0, in the order of their ids.
result_table(
    "member_facts",
    "sequence",
    Column("sequence_key", Integer, nullable=False),
    Column("pathway_key", Integer, nullable=False),
)

# `counted` is true on exactly one row of each pair within a sequence, or NULL on them all.
table(
    "triplet_facts",
    "sequence",
    "sequence",
    Column("sequence_key", Integer, nullable=False),
    Column("source_pos", SmallInteger),
    Column("target_pos", SmallInteger),
    Column("source_id", Integer, nullable=False),
    Column("target_id", Integer, nullable=False),
    Column("weight", REAL, nullable=False),
    Column("counted", Boolean),
)

table(
    "lens_triplet_facts",
    "sequence",
    "sequence",
    Column("sequence_key", Integer, nullable=False),
    Column("lens_id", Integer, nullable=False),
    Column("source_id", Integer, nullable=False),
    Column("target_id", Integer, nullable=False),
    Column("weight", REAL, nullable=False),
    Column("counted", Boolean),
)

table(
    "gradient_facts",
    "sequence",
    "sequence",
    Column("sequence_key", Integer, nullable=False),
    Column("position", SmallInteger),
    Column("token_id", Integer, nullable=False),
    Column("gradient", REAL, nullable=False),
)
