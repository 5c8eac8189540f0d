"""Keep every curve of E in one table. The pairs that a panel agrees on follow from its experts' own."""

from alembic import op

from attendb.schema.migration import add_columns

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    add_columns(
        "evaluation_facts",
        "consensus BOOLEAN NOT NULL DEFAULT FALSE",
        "scoring VARCHAR NOT NULL DEFAULT 'attention'",
    )
    op.execute("""
        INSERT INTO evaluation_facts BY NAME
        SELECT * RENAME (rule AS expert), TRUE AS consensus FROM consensus_evaluation_facts""")
    op.execute("""
        INSERT INTO evaluation_facts BY NAME
        SELECT * RENAME (baseline AS scoring), n_edges AS n_asked FROM baseline_evaluation_facts""")
    for table in ("consensus_evaluation_facts", "baseline_evaluation_facts", "consensus_edge_facts"):
        op.execute(f"DROP TABLE {table}")
