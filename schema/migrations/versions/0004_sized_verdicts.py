"""Give verdicts a size, count the edges that an expert was asked about, and keep their unsure pairs."""

from alembic import op

from attendb.schema.migration import add_columns

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    add_columns(
        "verdict_facts",
        "n_asked BIGINT",
        "ratio DOUBLE",
        "ratio_low DOUBLE",
        "ratio_high DOUBLE",
        "large BOOLEAN",
        drop="p_within",
    )
    add_columns("consensus_evaluation_facts", "n_asked BIGINT")
    add_columns("component_score_facts", "n_asked BIGINT", optional="e")
    add_columns("expert_pair_facts", optional="weight")
    add_columns("evaluation_facts", drop="e_asked")
    # Until the next run the old figures stand, in which every edge counted and no size was needed.
    op.execute("UPDATE verdict_facts SET n_asked = n_edges, large = TRUE")
    op.execute("UPDATE consensus_evaluation_facts SET n_asked = n_edges")
    op.execute("DELETE FROM caution_facts WHERE topic IN ('hubs', 'resampled')")
