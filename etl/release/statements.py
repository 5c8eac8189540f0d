"""The statements that define a released table, in the SQL that DuckDB, SQLite and PostgreSQL share."""

from attendb.etl.release.tables import Table
from attendb.schema.queries import identifier, literal


def create_table(table: Table) -> str:
    columns = ", ".join(f"{identifier(name)} {kind}" for name, kind in table.types.items())
    return f"CREATE TABLE {identifier(table.name)} ({columns})"


def comment_on(table: Table) -> list[str]:
    name = identifier(table.name)
    return [
        f"COMMENT ON TABLE {name} IS {literal(table.description)}",
        *(
            f"COMMENT ON COLUMN {name}.{identifier(column)} IS {literal(table.comments[column])}"
            for column in table.rows.columns
        ),
    ]
