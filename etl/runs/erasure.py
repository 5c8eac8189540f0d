"""Removing people who have left the data from the tables that outlive a load, as each table declares."""

from attendb.etl.runs.queries import SQL
from attendb.schema.ownership import erased_by
from attendb.schema.queries import Connection, execute, scalar

UNLISTED = "audit = $audit AND sequence_key NOT IN (SELECT sequence_key FROM member_facts)"
"""The sequences of an audit that none of its results lists."""


def delete_sequences(con: Connection, condition: str, **parameters: object) -> None:
    """Delete those that meet the condition from every table that refers to them."""
    execute(con, f"CREATE OR REPLACE TEMP TABLE doomed AS FROM sequence_facts WHERE {condition}", parameters)
    if scalar(con, "SELECT count(*) FROM doomed"):
        for table in erased_by("sequence"):
            con.execute(f"DELETE FROM {table} WHERE sequence_key IN (SELECT sequence_key FROM doomed)")


def erase_departed(con: Connection, always: bool = False) -> None:
    """Remove people who left a dataset from results that this run did not rebuild.

    Those are results whose unit failed, was passed over by --only, or is no longer in the study. They keep
    their aggregates, and lose their fingerprint so that they are never reused with rows missing.
    """
    SQL.run(con, "runs/outdate_orphans")
    outdated = "SELECT result_id FROM result_facts WHERE fingerprint = ''"
    if always or con.execute(outdated).fetchall():
        delete_sequences(con, f"sequence_key IN ({SQL.text('runs/departed_sequences')})")
        con.execute(f"CREATE OR REPLACE TEMP TABLE departed AS {SQL.text('runs/departed_documents')}")
        for table in erased_by("document"):
            con.execute(f"DELETE FROM {table} WHERE (result_id, document_key) IN (FROM departed)")
        for table in erased_by("outdated"):
            con.execute(f"DELETE FROM {table} WHERE result_id IN ({outdated})")
    held = "FROM case_facts AS c WHERE c.model = f.model AND c.input = f.input"
    con.execute(f"DELETE FROM logit_facts AS f WHERE NOT EXISTS ({held})")
