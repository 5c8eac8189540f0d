"""Add each patient's sex to the hash of their stored sequence, since a model may now read it."""

from alembic import op

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.execute("""
        UPDATE sequence_facts AS s SET content = concat(s.content, ':', p.sex)
        FROM patient_facts AS p JOIN result_facts AS r USING (result_id)
        WHERE r.state = 'current' AND r.name = s.dataset AND p.patient_id = s.pathway_id""")
