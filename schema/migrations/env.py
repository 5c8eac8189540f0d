"""Alembic's entry point. `attendb.schema.migration` supplies the connection, already in a transaction."""

from alembic import context

from attendb.schema.tables import metadata

context.configure(connection=context.config.attributes["connection"], target_metadata=metadata)
context.run_migrations()
