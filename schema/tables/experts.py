"""What experts said, and G′ scored against it."""

from sqlalchemy import BigInteger, Boolean, Double, Integer, String

from attendb.schema.tables.base import optional, required, result_table

result_table("expert_facts", "aggregate", required(String, "expert format"), optional(String, "asked"))

# A weight of 0 says that the pair is unrelated, and NULL that the expert is unsure.
# `anchor` is an end that stood on a worksheet's gradient list.
result_table(
    "expert_pair_facts",
    "aggregate",
    required(String, "expert source target"),
    optional(Double, "weight"),
    optional(String, "anchor"),
)

result_table(
    "answer_facts",
    "aggregate",
    required(String, "expert source target answer"),
)

# One point of a curve of E. Where `consensus` is true, `expert` names the rule.
result_table(
    "evaluation_facts",
    "aggregate",
    required(String, "expert scoring"),
    required(Boolean, "consensus"),
    required(Double, "threshold"),
    required(BigInteger, "n_edges n_asked"),
    optional(Double, "w_in w_out e e_weighted"),
)

result_table("component_token_facts", "aggregate", required(Integer, "component"), required(String, "token"))

result_table(
    "component_facts",
    "aggregate",
    required(Integer, "component"),
    required(Double, "threshold"),
    required(BigInteger, "n_tokens n_edges"),
)

result_table(
    "component_score_facts",
    "aggregate",
    required(String, "expert"),
    required(Integer, "component"),
    required(BigInteger, "n_confirmed"),
    optional(Double, "e e_elsewhere"),
    optional(BigInteger, "n_asked"),
)
