"""An outcome's labels, and what each model predicted."""

from sqlalchemy import Boolean, DateTime, Double, Integer, LargeBinary, String

from attendb.schema.tables.base import optional, required, result_table, table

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
    optional(Boolean, "timed"),  # whether the prediction time has a time of day
    optional(DateTime, "prediction_time"),  # NULL where the labels have ages alone
    optional(Double, "lead_days"),  # from the prediction to the event, for a true label that gives its time
)

# One group that belongs to a label rather than to its patient, such as the ward.
result_table("label_group_facts", "outdated", required(String, "sequence_id attribute subgroup"))


# One label of `label_facts` with a prediction: the log-odds, or else a `score` that is no probability. The result of
# the stage `predict` has the model's own, and those of the stages `age_sex` and `code_counts` its baselines'.
result_table(
    "prediction_facts",
    "outdated",
    required(String, "sequence_id pathway_id split content"),
    required(Double, "now"),
    optional(Double, "age_days"),
    optional(String, "sex"),
    optional(DateTime, "prediction_time"),
    optional(Double, "lead_days logit score"),
    required(Boolean, "label truncated"),
)

# `model` hashes the weights and how they read, and `input` the history or text. The counts are as in `Answers`, and are
# NULL where an audit's attention pass gave the logits. A row goes when no row of `case_facts` holds it.
table(
    "logit_facts",
    "warehouse",
    "unheld",
    required(String, "model input"),
    required(LargeBinary, "logits"),  # floats of four bytes, which DuckDB writes thrice as fast as a list
    required(Boolean, "truncated"),
    optional(Integer, "n_events n_unknown n_read"),
)
result_table("case_facts", "outdated", required(String, "model input"))
