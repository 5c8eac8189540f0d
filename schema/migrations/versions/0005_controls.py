"""Keep controls and their scores, given splits and groups, and which sequences an audit selected."""

from alembic import op

from attendb.schema.migration import add_columns

revision = "0005"
down_revision = "0004"

RATES = "recall recall_low recall_high false_alarm_rate false_alarm_low false_alarm_high"
AUROCS = "auroc auroc_low auroc_high baseline_auroc"


def upgrade() -> None:
    add_columns("sequence_facts", "audited BOOLEAN")
    op.execute("UPDATE sequence_facts SET audited = correct")
    add_columns("cohort_facts", "age_days INTEGER", "sex VARCHAR")
    add_columns("patient_facts", "split VARCHAR")
    add_columns("audit_facts", "selection VARCHAR")
    op.execute("UPDATE audit_facts SET selection = 'correct' WHERE model IS NOT NULL")
    add_columns(
        "comparison_facts", *(f"n_pathways_{side} BIGINT" for side in ("a", "b", "both")), "on_both BOOLEAN"
    )
    tables = {
        "group_facts": "patient_id VARCHAR NOT NULL, attribute VARCHAR NOT NULL, subgroup VARCHAR NOT NULL",
        "contrast_facts": """
            sequence_id VARCHAR NOT NULL, pathway_id VARCHAR NOT NULL, content VARCHAR NOT NULL,
            label VARCHAR NOT NULL, is_case BOOLEAN NOT NULL, fitting BOOLEAN NOT NULL,
            cut INTEGER, length INTEGER, age_days INTEGER, last_age_days INTEGER""",
        "contrast_answer_facts": """
            content VARCHAR NOT NULL, label VARCHAR NOT NULL, probability REAL NOT NULL, alarm BOOLEAN NOT NULL""",
        "target_score_facts": f"""
            attribute VARCHAR, subgroup VARCHAR,
            n_pathways BIGINT, n_cases BIGINT, n_correct BIGINT, n_control_pathways BIGINT, n_controls BIGINT,
            {" DOUBLE, ".join(f"{RATES} {AUROCS}".split())} DOUBLE, discriminates BOOLEAN, beats_baseline BOOLEAN""",
    }
    for table, columns in tables.items():
        op.execute(f"CREATE TABLE {table} (result_id INTEGER NOT NULL, {columns})")
    op.execute("""
        INSERT INTO target_score_facts BY NAME
        SELECT *, n_correct / n_pathways AS recall FROM (
            SELECT result_id, attribute, subgroup, max(n_pathways) FILTER (in_cohort) AS n_pathways,
                arg_max_null(n_pathways, step) AS n_correct
            FROM subgroup_facts GROUP BY ALL
        ) WHERE n_pathways IS NOT NULL""")
