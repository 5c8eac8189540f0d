"""How well each model predicts and for whom, and how its training went."""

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

# One history or document behind a split's scores. `content` hashes all that the model is given or scored against.
result_table(
    "scored_facts",
    Column("split", String, nullable=False),
    Column("pathway_id", String, nullable=False),
    Column("content", String, nullable=False),
)

# A history's part in each of BEHRT's scores, so that the next result has only new histories to run.
result_table(
    "history_score_facts",
    Column("content", String, nullable=False),
    Column("metric", String, nullable=False),
    Column("total", Double, nullable=False),
)

# A patient or document that a stored model knew under another id, and the split that it was in then.
result_table(
    "kept_split_facts",
    Column("record_id", String, nullable=False),
    Column("split", String, nullable=False),
)
