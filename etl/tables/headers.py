"""Find a table's header row, match its cells to the columns asked for, and tidy what lies under them."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import polars as pl

from attendb.errors import InputError
from attendb.etl.tables.bad_rows import Source

HEADER_ROWS = 200
"""How far down a file the header may be."""

Columns = Mapping[str, str | Sequence[str]]
"""Our name for a column, and the file's header for it, or headers of which the first found is taken."""

_NAME_LIKE = re.compile(r"(?!.*\d\d)[^\W\d]\w{0,29}( \w{1,15}){0,2}")
_SPACE = " \t\n\r\u00a0\u2007\u202f\u3000\u200b\ufeff"


def header_key(header: str) -> str:
    """What is left of a header once case, accents, spaces and punctuation are set aside."""
    return re.sub(r"[^\w*?]|_", "", unicodedata.normalize("NFKD", header).casefold())


def _fitting(cells: Sequence[str], header: str, numbered: bool) -> list[int]:
    """The places of the cells that are this header or, if there is none, that add a number to it."""
    keys, pattern = [re.sub(r"[*?]", "", header_key(cell)) for cell in cells], header_key(header)
    if not pattern:  # a header of punctuation alone, such as #
        return [i for i, cell in enumerate(cells) if cell.strip() == header]
    found = [i for i, key in enumerate(keys) if key and fnmatchcase(key, pattern)]
    return found or [i for i, key in enumerate(keys) if numbered and key.rstrip("0123456789") == pattern]


def as_text(column: pl.Series) -> pl.Series:
    """A typed column as a person would type it: a whole float has no `.0`."""
    if column.dtype.is_float():
        return column.cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_decimal():
        return column.cast(pl.String).str.replace(r"\.0+$", "")
    return column.cast(pl.String)


@dataclass(frozen=True)
class Wanted:
    """The columns that a reader asks for. `scan_table` describes the fields."""

    required: Sequence[str]
    optional: Sequence[str]
    columns: Columns
    as_is: Sequence[str] = ()
    several: Sequence[str] = ()

    def headers(self, name: str) -> Sequence[str]:
        header = self.columns.get(name, name)
        return [header] if isinstance(header, str) else header

    def _found(self, name: str, cells: Sequence[str]) -> dict[str, list[int]]:
        return {header: _fitting(cells, header, name in self.several) for header in self.headers(name)}

    def missing(self, cells: Sequence[str]) -> list[str]:
        """The headers that the row lacks. An optional column that the user named has to be there."""
        lacking = []
        for name in (*self.required, *(name for name in self.optional if name in self.columns)):
            absent = [header for header, found in self._found(name, cells).items() if not found]
            if name in self.several:
                lacking += absent
            elif len(absent) == len(self.headers(name)):
                lacking.append(absent[0])
        return lacking

    def places(self, cells: Sequence[str], source: Source) -> dict[str, list[int]]:
        """Where each column is in this header row."""
        if self.missing(cells):
            raise self.not_found([cells], source)
        places: dict[str, list[int]] = {}
        # The user's choices go first: with columns = { patient_id = "date" }, that column is no date.
        for name in sorted([*self.required, *self.optional], key=lambda name: name not in self.columns):
            each = [found for found in self._found(name, cells).values() if found]
            found = sorted(set().union(*(each if name in self.several else each[:1])))
            if name not in self.columns and name not in self.required:
                found = [i for i in found if not any(i in taken for taken in places.values())]
            if len(found) > 1 and name not in self.several:
                found = [i for i in found if cells[i] in self.headers(name)] or found
            if len(found) > 1 and name not in self.several:
                numbers = " and ".join(str(i + 1) for i in found)
                raise InputError(f"{source}: columns {numbers} could each be `{name}`. Rename all but one.")
            if found:
                places[name] = found
        return {name: places[name] for name in (*self.required, *self.optional) if name in places}

    def not_found(self, rows: Iterable[Sequence[str]], source: Source) -> InputError:
        """The error for a table in which none of these rows is the header."""
        filled = [cells for row in rows if (cells := [cell.strip() for cell in row if cell.strip()])]
        if not filled:
            return InputError(f"{source} is empty. It needs a header row with {', '.join(self.required)}.")
        best = min(filled, key=lambda row: (len(self.missing(row)), -len(row)))
        missing = self.missing(best)
        # A file without a header starts with somebody's data, which no message may repeat.
        names_only = [row for row in filled if len(row) == len(best) and all(map(_NAME_LIKE.fullmatch, row))]
        is_header = len(missing) < len(self.missing([])) or names_only == [best]
        seen = f" Its columns are {', '.join(best[:40])}." if is_header else ""
        name = next(n for n in (*self.required, *self.optional) if missing[0] in self.headers(n))
        return InputError(
            f"{source} has no column {' or '.join(f'`{header}`' for header in missing)}.{seen} "
            f'Add or rename the header, or name yours in the study: columns = {{ {name} = "..." }}.'
        )

    def pick(self, frame: pl.DataFrame, places: Mapping[str, Sequence[int]]) -> pl.DataFrame:
        """The wanted columns of a frame whose own are named by their place, from "0"."""
        picked = []
        for name, found in places.items():
            cells = [self._tidy(frame[str(i)], name) for i in found]
            if len(cells) > 1:
                cells = [pl.DataFrame(cells).select(pl.concat_list(pl.all())).to_series()]
            picked.append(cells[0].alias(name))
        return pl.DataFrame([*picked, frame["_row"].cast(pl.Int64)])

    def _tidy(self, cells: pl.Series, name: str) -> pl.Series:
        if name in self.as_is and cells.dtype.is_numeric():
            return cells
        if name in self.several and cells.dtype == pl.List:
            return cells.cast(pl.List(pl.String)).list.eval(
                pl.element().str.strip_chars(_SPACE).replace("", None)
            )
        text = as_text(cells)
        if name not in self.as_is:
            text = text.str.strip_chars(_SPACE)
            # A Mac may store é as two characters. The check spares plain columns the slow step.
            text = text.str.normalize("NFC") if text.str.contains(r"\p{Mn}").any() else text
        return text.replace("", None)


def used(places: Mapping[str, Sequence[int]]) -> list[int]:
    return sorted({place for found in places.values() for place in found})
