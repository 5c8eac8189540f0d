"""Keep what changed from one run to the next, and drop the views that were merged into others."""

from alembic import op

revision = "0009"
down_revision = "0008"

MERGED = """
    audit_tokens baseline_edges baseline_evaluation baseline_verdicts component_tokens consensus_edges
    consensus_evaluation consensus_verdicts drift evaluation_bands lens_edges lens_ranking missed_edges
    unconfirmed_edges unmatched_codes unrelated_pairs"""


def upgrade() -> None:
    for view in MERGED.split():
        op.execute(f"DROP VIEW IF EXISTS {view}")
    op.execute("""
        CREATE TABLE change_facts (
            run_id INTEGER NOT NULL, dataset VARCHAR NOT NULL,
            n_added BIGINT NOT NULL, n_changed BIGINT NOT NULL, n_removed BIGINT NOT NULL)""")
    op.execute("""
        CREATE TABLE version_verdict_facts (
            audit VARCHAR NOT NULL, version INTEGER NOT NULL, expert VARCHAR NOT NULL, verdict VARCHAR NOT NULL,
            ratio DOUBLE, p_value DOUBLE, best_threshold DOUBLE, e DOUBLE)""")
    op.execute("""
        INSERT INTO version_verdict_facts
        SELECT audit, version, expert, verdict, ratio, p_value, best_threshold, e
        FROM verdict_facts JOIN result_facts USING (result_id)
        JOIN (SELECT audit, max(version) AS version FROM version_facts GROUP BY audit) ON audit = name
        WHERE state = 'current' AND role = 'attention' AND NOT consensus""")
