"""Patients' visits as loaded, and the account of each load."""

from sqlalchemy import ARRAY, BigInteger, Boolean, Column, Double, Integer, String

from attendb.schema.tables.base import optional, required, result_table

# `kind`, `time` and `value` are NULL in a dataset of diagnoses alone, and so is `known_at` unless it has an outcome.
# `known_at` is the age in days at which the event was known. `time` is the same, for a model of the next visit.
result_table(
    "visit_facts",
    "reload",
    required(String, "patient_id"),
    required(Integer, "visit_index code_index"),
    optional(Integer, "age_days"),
    required(String, "code"),
    optional(String, "kind"),
    optional(Double, "time value known_at"),
    optional(Boolean, "timed"),  # whether `known_at` has a time of day. If not, it is a whole day
    optional(String, "visit_id"),  # the source's own, wherever there is a `known_at`
)

# The source's own visits, with or without events, in a dataset that has an outcome. Times count as `known_at` does.
result_table(
    "stay_facts",
    "reload",
    required(String, "patient_id"),
    optional(String, "visit_id"),
    required(Double, "began_at ended_at"),  # the same, if it has no end
    required(Boolean, "ended_timed"),
)

# `split` is NULL unless the dataset gives splits, and then `none` for a patient who is in none.
# Only a dataset with an outcome has `origin`, the day from which `known_at` counts, and `zone`, its seconds from UTC.
# Such a dataset also keeps the patients who have no event.
# If a patient's rows still hash to `content`, the next load takes their visits and stays over as it becomes current.
# `counts` is their part of the load's.
result_table(
    "patient_facts",
    "reload",
    required(String, "patient_id"),
    optional(String, "sex split"),
    optional(Integer, "origin zone"),
    optional(Double, "died_at"),  # counted as `known_at` is
    optional(Boolean, "died_timed has_events has_birth"),  # with a birth, `known_at` is an age
    optional(BigInteger, "content"),
    [Column("counts", ARRAY(Integer))],
)

result_table("group_facts", "reload", required(String, "patient_id attribute subgroup"))

result_table(
    "code_facts",
    "reload",
    required(String, "code"),
    optional(String, "label chapter"),
    required(Boolean, "unmapped"),
    optional(BigInteger, "n_patients"),
    optional(String, "kind"),
)

result_table("load_count_facts", "aggregate", required(String, "item"), required(BigInteger, "n"))

result_table(
    "rejected_row_facts",
    "reload",
    required(String, "file"),
    optional(BigInteger, "row"),
    required(String, "reason"),
)

# `holds` is visits or text. `names_people` is whether the source says whose each record is.
result_table("load_facts", "aggregate", required(String, "holds"), required(Boolean, "names_people"))
