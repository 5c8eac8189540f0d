"""What experts said, and G′ scored against it."""

from sqlalchemy import BigInteger, Double, Integer, String

from attendb.schema.tables.base import Columns, optional, required, result_table


def _curve() -> list[Columns]:
    counts = required(Double, "threshold"), required(BigInteger, "n_edges")
    return [*counts, optional(Double, "w_in w_out e")]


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

result_table(
    "evaluation_facts",
    "aggregate",
    required(String, "expert"),
    *_curve(),
    required(BigInteger, "n_asked"),
    optional(Double, "e_weighted"),
)

result_table(
    "consensus_edge_facts",
    "aggregate",
    required(String, "rule source target"),
    required(Integer, "n_confirming n_asked"),
)

result_table(
    "consensus_evaluation_facts",
    "aggregate",
    required(String, "rule"),
    *_curve(),
    optional(BigInteger, "n_asked"),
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
