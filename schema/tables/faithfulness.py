"""Whether predictions move when edges are masked or tokens removed."""

from sqlalchemy import BigInteger, Boolean, Double, Integer, SmallInteger, String

from attendb.schema.tables.base import optional, required, result_table, table

# Like triplets, trials belong to a sequence and outlive a result. `position` is that of the token under
# test, and NULL for edges.
table(
    "trial_facts",
    "sequence",
    "sequence",
    required(Integer, "sequence_key"),
    optional(SmallInteger, "position"),
    required(String, "removed"),
    required(Integer, "n_removed"),
    required(Double, "change target_drop"),
    required(Boolean, "moved"),
)

result_table(
    "trial_sample_facts",
    "sequence",
    required(Integer, "sequence_key"),
    optional(SmallInteger, "position"),
    optional(String, "token"),
)

result_table(
    "faithfulness_facts",
    "aggregate",
    required(String, "test"),
    optional(BigInteger, "n_pathways"),
    optional(Double, "change random_change difference_low difference_high target_drop random_target_drop"),
    required(String, "finding"),
)
