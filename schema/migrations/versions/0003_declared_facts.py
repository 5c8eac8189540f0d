"""Give what was read out of JSON and English columns of its own, and say under which SQL the caches were filled."""

from alembic import op

from attendb.schema.migration import add_columns

revision = "0003"
down_revision = "0002"

# The hashes of the SQL that computes what the first format's did, so that no stored inference is repeated.
VISITS_READ, TEXTS_READ, TRIALS, ABLATE = (
    "19363d84371e3b76",
    "7ea2289fa44cfe14",
    "da2d55b1541a5ba8",
    "005284deb8ddcad8",
)

# A longer one comes before any that it starts with.
TOPICS_WITH_A_SUBJECT = (
    "idle module|unmatched gazetteer|unseen labels,|earlier data,|unmatched|contradiction|hubs|held back"
)
HOLDS = "if(EXISTS (FROM document_facts AS d WHERE d.result_id = r.result_id), 'text', 'visits')"


def upgrade() -> None:
    add_columns("result_facts", "logic VARCHAR", "asked VARCHAR")
    add_columns("caution_facts", "subject VARCHAR")
    _create("load_facts", "holds VARCHAR NOT NULL, names_people BOOLEAN NOT NULL", f"""
        SELECT result_id, {HOLDS},
            {HOLDS} = 'visits' OR coalesce((details ->> 'names_people') = 'true', FALSE)
        FROM result_facts AS r WHERE kind = 'dataset'""")  # fmt: skip
    _create("checkpoint_facts", "folder VARCHAR NOT NULL, dataset VARCHAR, train DOUBLE, dev DOUBLE", """
        SELECT result_id, details ->> 'checkpoint', config ->> 'dataset',
            config ->> '$.split.train', config ->> '$.split.dev'
        FROM result_facts WHERE kind = 'model' AND (details ->> 'checkpoint') IS NOT NULL""")  # fmt: skip
    _create("comparison_facts", "audit_a VARCHAR NOT NULL, audit_b VARCHAR NOT NULL", """
        SELECT result_id, config ->> '$.audits[0]', config ->> '$.audits[1]'
        FROM result_facts WHERE kind = 'comparison'""")  # fmt: skip
    texts, numbers = (
        "model VARCHAR, dataset VARCHAR, input VARCHAR, targets VARCHAR",
        "layer INTEGER, n_important INTEGER",
    )
    _create("audit_facts", f"{texts}, {numbers}, min_pathways INTEGER", """
        SELECT max(result_id) FILTER (stage = 'subgraph'), max(config ->> 'model') AS model, max(config ->> 'dataset'),
            CASE WHEN model IS NULL THEN 'imported' WHEN max(config ->> 'min_history') IS NULL THEN 'text'
                ELSE 'visits' END,
            nullif(max(array_to_string(json_extract_string(config, '$.targets[*]'), ', ')), ''),
            max(config ->> 'layer'), max(config ->> 'important'), max(config ->> 'min_pathways')
        FROM result_facts WHERE kind = 'audit' AND state = 'current' GROUP BY name""")  # fmt: skip
    op.execute(f"""
        UPDATE caution_facts SET
            topic = regexp_extract(topic, '^({TOPICS_WITH_A_SUBJECT}) ', 1),
            subject = regexp_replace(topic, '^({TOPICS_WITH_A_SUBJECT}) ', '')
        WHERE regexp_matches(topic, '^({TOPICS_WITH_A_SUBJECT}) ')""")
    op.execute(f"""
        UPDATE result_facts SET logic = CASE
            WHEN stage = 'trials' THEN '{TRIALS}' WHEN kind = 'ablation' THEN '{ABLATE}' ELSE '' END""")
    op.execute(f"""
        UPDATE sequence_facts AS s SET capture = capture || if(
            s.dataset IN (SELECT name FROM result_facts JOIN load_facts USING (result_id) WHERE holds = 'text'),
            '{TEXTS_READ}', '{VISITS_READ}'
        ) WHERE dataset IS NOT NULL""")
    op.execute("DELETE FROM warehouse_facts WHERE key = 'tables'")


def _create(table: str, columns: str, rows: str) -> None:
    op.execute(f"CREATE TABLE {table} (result_id INTEGER NOT NULL, {columns})")
    op.execute(f"INSERT INTO {table} {rows}")
