"""The SQL that computes statistics."""

from pathlib import Path

from attendb.schema.queries import Queries

SQL = Queries(Path(__file__).parent)
