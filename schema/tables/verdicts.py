"""Other ways to weigh the edges of G′, and how each fares against chance.

A scoring's `role` is `attention` (the audit's own), `lens` or `baseline`.
"""

from sqlalchemy import BigInteger, Boolean, Double, String

from attendb.schema.tables.base import optional, required, result_table

result_table(
    "scoring_facts",
    "aggregate",
    required(String, "role scoring source target"),
    required(Double, "weight lift"),
)

# Where `consensus` is true, `expert` names the rule.
result_table(
    "verdict_facts",
    "aggregate",
    required(String, "expert"),
    required(Boolean, "consensus"),
    required(String, "role scoring verdict"),
    optional(String, "reason"),
    required(BigInteger, "n_edges n_confirmed"),
    optional(Double, "z p_value p_rewired p_shuffled p_corrected best_threshold e e_low e_high"),
    optional(Double, "auroc auroc_low auroc_high"),
    optional(Double, "average_precision average_precision_low average_precision_high"),
    optional(String, "rival"),
    optional(Double, "auroc_gain auroc_gain_low auroc_gain_high"),
    optional(Boolean, "beats_cooccurrence"),
    optional(BigInteger, "n_asked"),
    optional(Double, "ratio ratio_low ratio_high"),
    optional(Boolean, "large"),  # whether the ratio is of the size that `above chance` needs
)

result_table(
    "band_facts",
    "aggregate",
    required(String, "expert"),
    required(Double, "threshold"),
    optional(Double, "e_low e_high chance_mean chance_low chance_high"),
)
