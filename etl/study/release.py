"""The `[release]` section."""

from pathlib import Path
from typing import Literal, get_args
from urllib.parse import parse_qs, urlsplit

from pydantic import Field, field_validator

from attendb.analytics.disclosure import DEFAULT_FLOOR
from attendb.etl.study.base import Section, StudyPath

Format = Literal["duckdb", "parquet", "csv", "xlsx", "sqlite", "graphml"]
Readers = Literal["everyone", "group", "owner"]


class Postgres(Section):
    """A PostgreSQL schema that receives each release in one transaction. Needs the `postgres` extra."""

    url: str
    """Such as `postgresql://attendb@db.example.org/bi?sslmode=verify-full`, without the password."""
    schema_name: str = Field(default="attendb", alias="schema", pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,62}$")
    """The schema for the tables. It is created if missing."""
    password_env: str | None = Field(default=None, pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")
    """The environment variable that holds the password. Default: PostgreSQL's own PGPASSWORD and ~/.pgpass."""

    @field_validator("url")
    @classmethod
    def _no_password(cls, url: str) -> str:
        parts = urlsplit(url)
        if parts.scheme not in ("postgresql", "postgres"):
            raise ValueError("write it as postgresql://USER@HOST:PORT/DATABASE")
        if parts.password is not None or any("password" in key for key in parse_qs(parts.query)):
            raise ValueError("take the password out, and name the variable that holds it in `password_env`")
        return url


class Release(Section):
    """A folder of aggregates for BI tools, published at the end of each run."""

    path: StudyPath = Field(default=Path("release"), validate_default=True)
    """The folder that holds the versions, and `current`."""
    formats: list[Format] = Field(default=list(get_args(Format)), min_length=1)
    """The files to write."""
    floor: int = Field(default=DEFAULT_FLOOR, ge=2)
    """The fewest pathways that a released figure may rest on. Counts of people are rounded down to its multiples."""
    keep: int = Field(default=10, ge=1)
    """Versions to keep, the current one included."""
    readers: Readers = "everyone"
    """Which of this machine's users may read the files: `everyone`, the folder's `group`, or their `owner`."""
    postgres: Postgres | None = None
    """Also copy each release into PostgreSQL."""
