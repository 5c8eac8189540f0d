"""The SQL that moves data: cohorts, imports and housekeeping."""

from pathlib import Path

from attendb.schema.queries import Connection, Queries

SQL = Queries(Path(__file__).parents[1])


def define_splits(con: Connection) -> None:
    """Give this connection the macros `seeded_draw(seed, purpose, id)` and `split_of(seed, id, train, dev)`."""
    SQL.run(con, "tasks/split_macros")
