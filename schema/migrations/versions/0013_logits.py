"""Keep logits in place of probabilities, and the SQL that each result read."""

from alembic import op

from attendb.schema.migration import add_columns

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    add_columns("result_facts", "sql VARCHAR")
    add_columns("audit_facts", "layer_number INTEGER")
    op.execute("""
        CREATE TEMP TABLE predicted AS
        SELECT
            * EXCLUDE (probability, unread, p), concat(pathway_id, '@', now) AS sequence_id, ln(p / (1 - p)) AS logit
        FROM (SELECT *, least(greatest(probability::DOUBLE, 1e-45), 1 - 1e-8) AS p FROM prediction_facts)""")
    op.execute("""
        CREATE OR REPLACE TABLE prediction_facts (
            result_id INTEGER NOT NULL, sequence_id VARCHAR NOT NULL, pathway_id VARCHAR NOT NULL,
            split VARCHAR NOT NULL, content VARCHAR NOT NULL, now DOUBLE NOT NULL, age_days DOUBLE, sex VARCHAR,
            prediction_time TIMESTAMP, lead_days DOUBLE, logit DOUBLE, score DOUBLE, label BOOLEAN NOT NULL,
            truncated BOOLEAN NOT NULL
        )""")
    op.execute("INSERT INTO prediction_facts BY NAME FROM predicted")
    op.execute("""
        CREATE TABLE logit_facts (
            model VARCHAR NOT NULL, input VARCHAR NOT NULL, logits BLOB NOT NULL, truncated BOOLEAN NOT NULL,
            n_events INTEGER, n_unknown INTEGER, n_read INTEGER
        )""")
    op.execute(
        "CREATE TABLE case_facts (result_id INTEGER NOT NULL, model VARCHAR NOT NULL, input VARCHAR NOT NULL)"
    )
    # The last two only spared a model some work, and no view read them.
    for table in ("predicted", "contrast_answer_facts", "history_score_facts"):
        op.execute(f"DROP TABLE {table}")
