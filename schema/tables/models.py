"""How well each model predicts and for whom, and how its training went."""

from sqlalchemy import Column, Double, Integer, String

from attendb.schema.tables.base import result_table

result_table(
    "score_facts",
    "aggregate",
    Column("k", Integer),
    Column("split", String, nullable=False),
    Column("metric", String, nullable=False),
    Column("value", Double),
)

result_table(
    "epoch_facts",
    "aggregate",
    Column("k", Integer),
    Column("phase", String, nullable=False),
    Column("epoch", Integer, nullable=False),
    Column("metric", String, nullable=False),
    Column("value", Double),
)

# One history or document behind a split's scores. `content` hashes all that the model is given or scored against.
result_table(
    "scored_facts",
    "outdated",
    Column("split", String, nullable=False),
    Column("pathway_id", String, nullable=False),
    Column("content", String, nullable=False),
)

# A history's part in each of BEHRT's scores, so that the next result has only new histories to run.
result_table(
    "history_score_facts",
    "outdated",
    Column("content", String, nullable=False),
    Column("metric", String, nullable=False),
    Column("total", Double, nullable=False),
)

# A patient or document that a stored model knew under another id, and the split that it was in then.
result_table(
    "kept_split_facts",
    "outdated",
    Column("record_id", String, nullable=False),
    Column("split", String, nullable=False),
)

# A folder of weights, from before training begins. A model that was trained here names its dataset, and the shares
# of its splits.
result_table(
    "checkpoint_facts",
    "aggregate",
    Column("folder", String, nullable=False),
    Column("dataset", String),
    *(Column(split, Double) for split in ("train", "dev")),
)
