"""Two audits side by side, and one audit's cohort by subgroup."""

from sqlalchemy import BigInteger, Boolean, Double, Integer, String

from attendb.schema.tables.base import optional, required, result_table

result_table(
    "comparison_facts",
    "aggregate",
    required(String, "audit_a audit_b"),
    optional(BigInteger, "n_pathways_a n_pathways_b n_pathways_both"),
    optional(Boolean, "on_both"),
)

# One row to a pair that either audit's G holds.
result_table(
    "comparison_edge_facts",
    "aggregate",
    required(String, "source target"),
    optional(Double, "weight_a weight_b"),
    optional(BigInteger, "n_pathways_a n_pathways_b"),
    required(Boolean, "in_subgraph_a in_subgraph_b"),
)

result_table(
    "subgroup_facts",
    "aggregate",
    required(String, "attribute subgroup"),
    required(Integer, "step"),
    required(String, "filter"),
    required(Boolean, "in_cohort"),
    optional(BigInteger, "n_pathways"),
)
