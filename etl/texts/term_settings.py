"""The study file's description of a list of terms."""

from typing import Literal, Self

from pydantic import Field, model_validator

from attendb.etl.study.base import Section, StudyPath
from attendb.etl.study.encoding import Encoding

_FORMAT_OF_KEY = {
    "columns": "table",
    "separator": "table",
    "where": "table",
    "subtrees": "mesh",
    "synonyms": "mesh",
}


class TermList(Section):
    """A file of terms."""

    path: StudyPath
    """The file, gzipped or not."""
    format: Literal["list", "table", "drugbank", "ncbi-gene", "mesh"] = "list"
    """One term a line; columns of a table; DrugBank's vocabulary; NCBI's gene_info; MeSH in any layout."""
    encoding: Encoding = None
    columns: list[str] = []
    """The table's columns that hold terms."""
    separator: str | None = Field(default=None, min_length=1)
    """What parts the values inside one cell of the table, such as `"|"`."""
    where: dict[str, str] = {}
    """Keeps the table's rows in which each named column has a value that fits a pattern, such as `"C*"`."""
    subtrees: list[str] = []
    """MeSH tree numbers to keep with all beneath them: `["A"]` is anatomy, `["C"]` disease. Default: all."""
    synonyms: StudyPath | None = None
    """For a MeSH table of tree numbers: a file of id, heading and `|`-parted synonyms, separated by tabs."""
    case: Literal["auto", "exact", "ignore"] = "auto"
    """`auto` ignores letter case, except in short acronyms and gene symbols that could be words (WAS, AIDS)."""
    invert: bool | None = None
    """Whether "Abdomen, Acute" also matches "acute abdomen". Default: for MeSH only."""
    exclude: list[str] = []
    """Terms to leave out, in any letter case, such as `["water"]`."""

    @model_validator(mode="after")
    def _keys_suit_format(self) -> Self:
        for key, needed in _FORMAT_OF_KEY.items():
            if getattr(self, key) and self.format != needed:
                raise ValueError(f'`{key}` needs format = "{needed}"')
        if self.format == "table" and not self.columns:
            raise ValueError('name the columns that hold the terms, such as columns = ["name"]')
        return self
