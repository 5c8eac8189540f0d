"""Keep what a mi-RIM model relies on, for each seed, and further CoNLL columns."""

from alembic import op

from attendb.schema.migration import add_columns

revision = "0008"
down_revision = "0007"

MERGED_VIEWS = (
    "ablation_cases", "ablation_spans", "activity_share", "co_activation", "gazetteer_activity", "outcome_activity",
    "random_schedule",
)  # fmt: skip


def upgrade() -> None:
    add_columns("document_facts", "annotations VARCHAR")
    op.execute("""
        CREATE TABLE variant_score_facts (
            result_id INTEGER NOT NULL, model VARCHAR NOT NULL, k INTEGER NOT NULL, split VARCHAR NOT NULL,
            variant VARCHAR NOT NULL, module VARCHAR, n_train INTEGER NOT NULL, all_data BOOLEAN NOT NULL,
            subset VARCHAR NOT NULL, label VARCHAR, n_seeds INTEGER NOT NULL, precision DOUBLE NOT NULL,
            recall DOUBLE NOT NULL, f1 DOUBLE NOT NULL, f1_sd DOUBLE, delta_f1 DOUBLE, low DOUBLE, high DOUBLE,
            n_pathways INTEGER NOT NULL
        )""")
    op.execute("""
        CREATE TABLE ablated_answer_facts (
            result_id INTEGER NOT NULL, document_key INTEGER NOT NULL, variant VARCHAR NOT NULL, module VARCHAR,
            n_train INTEGER, replicate INTEGER NOT NULL, start_char INTEGER, end_char INTEGER,
            label VARCHAR NOT NULL, mention VARCHAR, seen_at INTEGER
        )""")
    op.execute("""
        INSERT INTO ablated_answer_facts BY NAME
        SELECT result_id, document_key, if(s.predicted, 'whole model', 'gold') AS variant, 0 AS replicate,
            s.start_char, s.end_char, s.label, t.text[s.start_char + 1:s.end_char] AS mention
        FROM ablated_span_facts AS s
        JOIN ablated_document_facts AS d USING (result_id, document_key)
        LEFT JOIN (SELECT DISTINCT content, text FROM document_facts) AS t USING (content)
        UNION ALL BY NAME
        SELECT result_id, document_key, unnest(['gold', 'whole model']) AS variant, 0 AS replicate,
            unnest([label, predicted_label]) AS label
        FROM ablated_document_facts WHERE label IS NOT NULL""")
    op.execute("DROP TABLE ablated_span_facts")
    for view in MERGED_VIEWS:
        op.execute(f"DROP VIEW IF EXISTS {view}")
