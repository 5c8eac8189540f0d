"""An outcome's labels, a model's predictions for them, and its scores by group."""

from sqlalchemy import REAL, BigInteger, Boolean, Double, Integer, String

from attendb.schema.tables.base import optional, required, result_table

# One label that has a history, of `length` events. `now` is its prediction time, counted as `known_at` is, and
# `age_days` the same where that is an age. `content` hashes the history, the time and the label.
result_table(
    "label_facts",
    "outdated",
    required(String, "sequence_id pathway_id content"),
    required(Boolean, "label"),
    required(Double, "now"),
    optional(Double, "age_days"),
    required(Integer, "length"),
)

result_table(
    "prediction_facts",
    "outdated",
    required(String, "pathway_id split content"),
    required(Double, "now"),
    optional(Double, "age_days"),
    required(REAL, "probability"),
    required(Boolean, "label truncated"),
    required(Boolean, "unread"),  # whether the model knows under half of the tokens that it was given
)

result_table(
    "group_score_facts",
    "aggregate",
    required(String, "split attribute subgroup"),
    required(BigInteger, "n_pathways n_case_pathways n_control_pathways"),
    required(String, "metric"),
    optional(Double, "value low high"),
)
