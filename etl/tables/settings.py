"""The keys of a section whose rows come from files or from a database."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, ValidationInfo

from attendb.etl.study.base import Section, StudyPath
from attendb.etl.study.encoding import Encoding
from attendb.etl.tables.connections import PasswordVariable, without_password

_FILE_URL = re.compile(r"((?:sqlite|duckdb)(?:\+\w+)?:///)(?!file:)(.+)")


def _safe_url(url: str, info: ValidationInfo) -> str:
    if file := _FILE_URL.fullmatch(url):
        return file[1] + str(info.context["folder"] / file[2] if info.context else file[2])
    return without_password(url)


class FileOrQuery(Section):
    path: StudyPath | None = None
    url: Annotated[str, AfterValidator(_safe_url)] | None = None
    """A SQLAlchemy database URL without its password, to read from instead of `path`."""
    query: str | None = None
    """A SELECT whose result has the columns that a file would have. Without `url`, DuckDB runs it, and reads files
    relative to the study."""
    password_env: PasswordVariable | None = None
    """The name of the environment variable that holds the password for `url`."""
    bad_rows: Literal["stop", "reject"] = "stop"
    """Whether a row that cannot be used stops the run, or is listed in `rejected_rows` and left out."""
    encoding: Encoding = None
    sheet: str | None = None
    """The sheet to read, where several in a workbook have the columns."""
    # Excluded keys are no part of a fingerprint.
    timeout: float = Field(default=600.0, gt=0, le=1e6, exclude=True)
    """Seconds without an answer from `url` after which the run gives up."""
    allow_unencrypted: bool = Field(default=False, exclude=True)
    """Read from another machine although nothing in `url` asks for encryption."""

    def check_source(self) -> None:
        if (self.path is None) == (self.query is None):
            raise ValueError("give a path, or else a query")
        if (self.url and not self.query) or (self.password_env and not self.url):
            raise ValueError("url needs a query, and password_env needs both")
