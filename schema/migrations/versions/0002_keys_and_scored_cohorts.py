"""Count keys rather than reuse them, mend audits that met reused ones, forget secrets, and record who was scored."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

SEQUENCE_TABLES = [
    "gradient_facts", "lens_triplet_facts", "member_facts", "trial_facts", "trial_sample_facts", "triplet_facts",
]  # fmt: skip

# Pruning a dataset deleted its sequences but not their rows, which later sequences then took for their own.
# An inferred sequence of n tokens has n gradients, and n² triplets or, under a causal mask, n (n + 1) / 2.
# It has none unless it is correct, and an imported one has no `counted`.
MIXED_AUDITS = """
    WITH gradients AS (
        SELECT sequence_key, count(*) AS n, count(DISTINCT position) AS positions FROM gradient_facts GROUP BY ALL
    ),
    triplets AS (SELECT sequence_key, count(*) AS n, count(counted) AS marked FROM triplet_facts GROUP BY ALL)
    SELECT s.audit
    FROM sequence_facts AS s JOIN gradients AS g USING (sequence_key) JOIN triplets AS t USING (sequence_key)
    WHERE CASE
        WHEN s.content IS NULL THEN t.marked > 0
        ELSE NOT s.correct OR g.positions < g.n OR t.n NOT IN (g.n * g.n, g.n * (g.n + 1) // 2)
    END
    GROUP BY s.audit"""


def upgrade() -> None:
    _count_keys()
    _mend()
    _forget_secrets()
    _create("scored_facts", split=sa.String(), pathway_id=sa.String(), content=sa.String())
    _create("history_score_facts", content=sa.String(), metric=sa.String(), total=sa.Double())
    _create("kept_split_facts", record_id=sa.String(), split=sa.String())


def _create(table: str, **columns: sa.types.TypeEngine[Any]) -> None:
    columns = {"result_id": sa.Integer(), **columns}
    op.create_table(table, *(sa.Column(name, kind, nullable=False) for name, kind in columns.items()))


def _count_keys() -> None:
    for kind, key, tables in (
        ("sequence", "sequence_key", ["sequence_facts", *SEQUENCE_TABLES]),
        ("token", "token_id", ["token_facts"]),
        ("lens", "lens_id", ["lens_facts"]),
    ):
        largest = ", ".join(f"(SELECT max({key}) FROM {table})" for table in tables)
        op.execute(f"INSERT INTO warehouse_facts SELECT 'last_{kind}', greatest(0, {largest})")


def _mend() -> None:
    """An audit that was computed from two sequences under one key goes, with what came of it. A run redoes it."""
    op.execute(f"CREATE TEMP TABLE mixed AS {MIXED_AUDITS}")
    # The ledger reads these, and withdraws the figures that it kept of them.
    op.execute("INSERT INTO warehouse_facts SELECT 'mended audit', audit FROM mixed")
    op.execute("""
        CREATE TEMP TABLE wrong AS
        WITH own AS (SELECT result_id FROM result_facts WHERE kind = 'audit' AND name IN (FROM mixed))
        FROM own UNION SELECT result_id FROM parent_facts WHERE parent_id IN (FROM own)""")
    op.execute("""
        CREATE TEMP TABLE wrong_versions AS
        SELECT audit, max(version) AS version FROM version_facts WHERE audit IN (FROM mixed) GROUP BY audit""")
    for table in ("version_facts", "version_edge_facts", "version_evaluation_facts"):
        op.execute(
            f"DELETE FROM {table} WHERE (audit, version) IN (SELECT (audit, version) FROM wrong_versions)"
        )
    owned = """
        SELECT table_name FROM duckdb_columns() WHERE column_name = 'result_id' AND table_name IN (
            SELECT unnest(string_split(value, ',')) FROM warehouse_facts WHERE key = 'tables'
        )"""
    for table in op.get_bind().exec_driver_sql(owned).scalars().all():
        op.execute(f"DELETE FROM {table} WHERE result_id IN (FROM wrong)")
    op.execute("DELETE FROM sequence_facts WHERE audit IN (FROM mixed)")
    # A result that lost its sequences to pruning lists keys that are now another audit's, or nobody's.
    op.execute("""
        DELETE FROM member_facts AS m WHERE NOT EXISTS (
            FROM sequence_facts AS s JOIN result_facts AS r ON s.audit = r.name
            WHERE s.sequence_key = m.sequence_key AND r.result_id = m.result_id
        )""")
    for table in SEQUENCE_TABLES:
        op.execute(f"DELETE FROM {table} WHERE sequence_key NOT IN (SELECT sequence_key FROM sequence_facts)")


def _forget_secrets() -> None:
    """Errors could quote notes and passwords, and the settings of a release could hold a password."""
    quoting = (
        r"password|release.postgres|The dataset has|match none of|has the label|its label|\w(Error|Exception)"
    )
    op.execute(f"""
        UPDATE step_facts SET error = 'The message was removed, since it could quote a note or a password.'
        WHERE regexp_matches(error, '{quoting}')""")
    op.execute("UPDATE result_facts SET config = '{}' WHERE kind = 'release' AND stage = 'postgres'")
