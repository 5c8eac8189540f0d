"""The SQL that moves data. Each file lies beside the code that runs it, and is named from here."""

from pathlib import Path

from attendb.schema.queries import Queries

SQL = Queries(Path(__file__).parents[1])
