"""Other ways to weigh the edges of G′, and how each fares against chance.

A scoring's `role` is `attention` (the audit's own), `lens` or `baseline`.
"""

from sqlalchemy import BigInteger, Boolean, Column, Double, String

from attendb.schema.tables.base import result_table


def _figures(*names: str) -> list[Column[float]]:
    return [Column(name, Double) for name in names]


result_table(
    "scoring_facts",
    "aggregate",
    Column("role", String, nullable=False),
    Column("scoring", String, nullable=False),
    Column("source", String, nullable=False),
    Column("target", String, nullable=False),
    Column("weight", Double, nullable=False),
    Column("lift", Double, nullable=False),
)

# Where `consensus` is true, `expert` names the rule.
result_table(
    "verdict_facts",
    "aggregate",
    Column("expert", String, nullable=False),
    Column("consensus", Boolean, nullable=False),
    Column("role", String, nullable=False),
    Column("scoring", String, nullable=False),
    Column("verdict", String, nullable=False),
    Column("reason", String),
    Column("n_edges", BigInteger, nullable=False),
    Column("n_confirmed", BigInteger, nullable=False),
    *_figures("z", "p_value", "p_rewired", "p_shuffled", "p_within", "p_corrected"),
    *_figures("best_threshold", "e", "e_low", "e_high"),
    *_figures("auroc", "auroc_low", "auroc_high"),
    *_figures("average_precision", "average_precision_low", "average_precision_high"),
    Column("rival", String),
    *_figures("auroc_gain", "auroc_gain_low", "auroc_gain_high"),
    Column("beats_cooccurrence", Boolean),
)

result_table(
    "band_facts",
    "aggregate",
    Column("expert", String, nullable=False),
    Column("threshold", Double, nullable=False),
    *_figures("e_low", "e_high", "chance_mean", "chance_low", "chance_high"),
)

result_table(
    "baseline_evaluation_facts",
    "aggregate",
    Column("expert", String, nullable=False),
    Column("baseline", String, nullable=False),
    Column("threshold", Double, nullable=False),
    Column("n_edges", BigInteger, nullable=False),
    Column("e", Double),
)
