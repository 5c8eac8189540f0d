"""Find a table's header row, match its cells to the columns asked for, and tidy what lies under them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

import polars as pl

from attendb.errors import InputError
from attendb.etl.tables.bad_rows import BadRows, Source
from attendb.etl.tables.values import NULLS, any_holds, as_id, as_text

HEADER_ROWS = 200
"""How far down a file the header may be."""
MAX_COLUMNS = 100_000
"""The widest tables that people bring, such as UK Biobank's, have about 30,000."""

Columns = Mapping[str, str | Sequence[str]]
"""Our name for a column, and the file's header for it, or headers of which the first found is taken."""

_NAME_LIKE = re.compile(r"(?!.?\d\d|.*\d{3})[^\W\d][\w.:/%-]{0,29}( [\w.:/%()-]{1,15}){0,2}")
_NOTE = re.compile(r"[(\[]|[:?]\s|\s(y(es)? ?/ ?no?|\d+ ?(-|–|to) ?\d+)\s*$", re.IGNORECASE)
_PLAIN_TIMES = (pl.Date, pl.Datetime("ms"), pl.Datetime("us"), pl.Datetime("ns"))
_SPACE = " \t\n\r\u00a0\u2007\u202f\u3000\u200b\ufeff"


def header_key(header: str) -> str:
    """What is left of a header once case, accents, spaces and punctuation are set aside."""
    return re.sub(r"[^\w*?]|_", "", unicodedata.normalize("NFKD", header).casefold())


def _index(cells: Iterable[tuple[int, str]]) -> dict[str, list[int]]:
    places = defaultdict(list)
    for place, cell in cells:
        places[re.sub(r"[*?]", "", header_key(cell)) or cell.strip()].append(place)
    return places


def _fitting(index: Mapping[str, list[int]], header: str, numbered: bool) -> list[int]:
    """The places of the cells that are this header or, if there is none, that add a number to it."""
    pattern = header_key(header) or header  # a header may be punctuation alone, such as #
    keys = [key for key in index if key and fnmatchcase(key, pattern)] if {*"*?"} & {*pattern} else [pattern]
    if numbered and pattern not in index:
        keys += [key for key in index if key.rstrip("0123456789") == pattern]
    return sorted({place for key in keys for place in index.get(key, ())})


@dataclass(frozen=True)
class Wanted:
    """The columns that a reader asks of a table, and how it is to be read."""

    source: Source
    required: Sequence[str]
    optional: Sequence[str] = ()
    otherwise: Sequence[Sequence[str]] = ()
    """Other sets of these columns that will do in place of the required ones."""
    columns: Columns = field(default_factory=dict)
    """The headers that the study or the format gives."""
    partial: bool = False
    """Whether the table is one of several, so that it may lack an optional column of `columns`."""
    usual: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """What else people call a column, for where `columns` does not name it."""
    as_is: Sequence[str] = ()
    """Columns that keep their spaces and their `NA`, and stay numbers where the file types them so."""
    typed: Sequence[str] = ()
    """Columns that stay dates, or times without a zone, where the file types them so."""
    several: Sequence[str] = ()
    """Columns that may match many headers (`["main", "other*"]`, or `dx` for dx1 and dx2), and are then lists."""
    nulls: Collection[str] = NULLS
    """What stands for an empty cell, except in the columns of `prose`."""
    prose: Sequence[str] = ()
    offers: Collection[str] = ()
    """The keys that the study has for this table, such as `sheet` and `columns.date`, which an error may advise."""
    unused: dict[str, None] = field(default_factory=dict)
    """Gains the headers of the columns that were not asked for."""
    bad_rows: BadRows = field(default_factory=BadRows)
    sheet: str | None = None
    encoding: str | None = None

    def headers(self, name: str) -> Sequence[str]:
        header = self.columns.get(name) or [name, *self.usual.get(name, ())]
        return [header] if isinstance(header, str) else header

    def _match(self, cells: Sequence[str]) -> dict[str, dict[str, list[int]]]:
        """The places that fit each header of each column. `Weight (0-1)` is `weight` if no other column is."""

        def fits(name: str, index: Mapping[str, list[int]]) -> dict[str, list[int]]:
            return {header: _fitting(index, header, name in self.several) for header in self.headers(name)}

        index = _index(enumerate(cells))
        exact = {name: fits(name, index) for name in (*self.required, *self.optional)}
        taken = {place for found in exact.values() for places in found.values() for place in places}
        notes = ((place, _NOTE.search(cell)) for place, cell in enumerate(cells) if place not in taken)
        index = _index((place, cells[place][: note.start()]) for place, note in notes if note)
        return {name: found if any(found.values()) else fits(name, index) for name, found in exact.items()}

    def missing(self, cells: Sequence[str]) -> dict[str, str]:
        """The headers that the row lacks, each with its column."""
        match = self._match(cells)
        named = [] if self.partial else [name for name in match if name in self.columns]

        def lacking(names: Sequence[str]) -> dict[str, str]:
            absent: dict[str, str] = {}
            for name in (*names, *named):
                headers = [header for header, places in match[name].items() if not places]
                if name in self.several and name in self.columns:
                    absent |= dict.fromkeys(headers, name)
                elif len(headers) == len(match[name]):
                    absent[headers[0]] = name
            return absent

        return lacking(self.required) if all(map(lacking, self.otherwise)) else {}

    def places(self, cells: Sequence[str]) -> dict[str, list[int]]:
        """Where each column is in this header row."""
        if self.missing(cells):
            raise self.not_found([cells])
        match, needed = self._match(cells), set(self.required).intersection(*self.otherwise)
        places: dict[str, list[int]] = {}
        # The user's choices go first: with columns = { patient_id = "date" }, that column is no date.
        for name in sorted(match, key=lambda name: name not in self.columns):
            each = [found for found in match[name].values() if found]
            is_named, is_list = name in self.columns, name in self.several
            if is_list and not is_named and each[1:] and not match[name][name]:
                # They may be two halves, as icd9_code and icd10_code are, or a code and its description.
                headers = ", ".join(f'"{cells[found[0]].strip()}"' for found in each)
                raise InputError(
                    f"{self.source}: several columns could be `{name}`. Name those that are in the study, "
                    f"as in columns = {{ {name} = [{headers}] }}."
                )
            found = sorted(set().union(*(each if is_list and is_named else each[:1])))
            if not is_named and name not in needed:
                found = sorted(set(found).difference(*places.values()))
            if len(found) > 1 and not is_list:
                found = [i for i in found if cells[i] in self.headers(name)] or found
            if len(found) > 1 and not is_list:
                both = " and ".join(str(i + 1) for i in found)
                raise InputError(f"{self.source}: columns {both} could each be `{name}`. Rename all but one.")
            places[name] = found
        taken = set(used(places))
        self.unused.update({cell.strip(): None for i, cell in enumerate(cells) if i not in taken})
        return {name: places[name] for name in match if places[name]}

    def not_found(self, rows: Iterable[Sequence[str]]) -> InputError:
        """The error for a table in which none of these rows is the header."""
        source, filled = self.source, [[cell.strip() for cell in row if cell.strip()] for row in rows]
        if not any(filled):
            return InputError(f"{source} is empty. It needs a header row with {', '.join(self.required)}.")
        # A file without a header starts with somebody's data, which no message may repeat.
        # R leaves its column of row names without a header, or without a cell for one.
        widest = max(map(len, filled))
        wide = [row for row in filled if len(row) >= max(widest - 1, min(widest, 3))]
        names = [row for row in wide if all(map(_NAME_LIKE.fullmatch, row))]
        best = min(filter(None, filled), key=lambda row: (len(self.missing(row)), names != [row], -len(row)))
        missing = self.missing(best)
        absent = f"{source} has no column {' or '.join(f'`{header}`' for header in missing)}."
        if len(missing) == len(self.missing([])) and names != [best]:
            return InputError(
                f"{absent} Its header row seems to be missing. Add a row that names the columns."
            )
        keys = {f'{name} = "..."': None for name in missing.values() if f"columns.{name}" in self.offers}
        offer = f", or name yours in the study: columns = {{ {', '.join(keys)} }}" if keys else ""
        return InputError(
            f"{absent} Its columns are {', '.join(best[:40])}. Add or rename the header{offer}."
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
        if name in self.as_is:
            return cells if cells.dtype.is_numeric() else as_text(cells).replace("", None)
        if name in self.typed and cells.dtype in _PLAIN_TIMES:
            return cells
        empty = [""] if name in self.prose else ["", *self.nulls]
        if name in self.several and cells.dtype == pl.List:
            tidy = pl.element().str.strip_chars(_SPACE).replace(dict.fromkeys(empty))
            return cells.cast(pl.List(pl.String)).list.eval(tidy)
        text = as_text(cells)
        if not cells.dtype.is_temporal() and any_holds(text, "[^!-~]"):  # spares plain columns the slow steps
            text = text.str.strip_chars(_SPACE)
            # A Mac may store é as two characters.
            text = text.str.normalize("NFC") if any_holds(text, r"\p{Mn}") else text
        text = text.set(text.is_in(empty), None)
        return as_id(text) if name.endswith("_id") else text


def used(places: Mapping[str, Sequence[int]]) -> list[int]:
    return sorted({place for found in places.values() for place in found})


def unused_caution(headers: Iterable[str], table: str = "") -> str | None:
    """The words that name a table's unused columns. Those without a header, such as R's row names, are no news."""
    names = [f"`{header[:60]}`" for header in headers if header]
    more = f" and {len(names) - 100:,} more" if len(names) > 100 else ""
    return f"Columns{table} that were not used: {', '.join(names[:100])}{more}." if names else None
