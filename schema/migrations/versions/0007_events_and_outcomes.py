"""Keep events of every kind, outcomes and their scores."""

from alembic import op

from attendb.schema.migration import add_columns

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    add_columns("visit_facts", "kind VARCHAR", "time DOUBLE", "value DOUBLE", "known_at DOUBLE")
    add_columns("patient_facts", "origin INTEGER", "zone INTEGER")
    add_columns("code_facts", "kind VARCHAR", optional="n_patients")
    op.execute("UPDATE code_facts SET kind = 'diagnoses'")
    add_columns("score_facts", "low DOUBLE", "high DOUBLE")
    add_columns("checkpoint_facts", "min_history INTEGER")
    op.execute("UPDATE checkpoint_facts SET min_history = 3")
    tables = {
        "label_facts": """
            sequence_id VARCHAR NOT NULL, pathway_id VARCHAR NOT NULL, content VARCHAR NOT NULL,
            label BOOLEAN NOT NULL, now DOUBLE NOT NULL, age_days DOUBLE, length INTEGER NOT NULL""",
        "prediction_facts": """
            pathway_id VARCHAR NOT NULL, split VARCHAR NOT NULL, content VARCHAR NOT NULL,
            now DOUBLE NOT NULL, age_days DOUBLE,
            probability REAL NOT NULL, label BOOLEAN NOT NULL, truncated BOOLEAN NOT NULL, unread BOOLEAN NOT NULL""",
        "group_score_facts": """
            split VARCHAR NOT NULL, attribute VARCHAR NOT NULL, subgroup VARCHAR NOT NULL, n_pathways BIGINT NOT NULL,
            n_case_pathways BIGINT NOT NULL, n_control_pathways BIGINT NOT NULL, metric VARCHAR NOT NULL,
            value DOUBLE, low DOUBLE, high DOUBLE""",
    }
    for table, columns in tables.items():
        op.execute(f"CREATE TABLE {table} (result_id INTEGER NOT NULL, {columns})")
