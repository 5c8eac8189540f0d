"""Say of each patient whether they have events, since a load that is not yet current may not hold those."""

from alembic import op

from attendb.schema.migration import add_columns

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    add_columns("patient_facts", "has_events BOOLEAN")
    # Without its contents, a finished load that holds all its visits is handed no more.
    op.execute("""
        UPDATE patient_facts AS p SET content = NULL, has_events = EXISTS (
            FROM visit_facts AS v WHERE v.result_id = p.result_id AND v.patient_id = p.patient_id
        )""")
