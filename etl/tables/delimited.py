"""Comma-, semicolon-, tab- and bar-separated text. A row's number is the line on which it starts."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import polars as pl

from attendb.etl.tables.bad_rows import BadRows
from attendb.etl.tables.files import MAX_LINE, read_blocks, split_lines
from attendb.etl.tables.headers import HEADER_ROWS, Wanted, header_key, used

BLOCK = 2 << 20
"""Characters parsed at a time."""

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # for a single column, in which a comma is part of the text
_SEP_LINE = re.compile(r'"?sep=([^"])"?[,;\t| ]*', re.IGNORECASE)
_LONGEST_HEADER = 200_000
_WIDEST_PLAIN = 300  # beyond this, the pattern of a plain line outgrows the regex engine

csv.field_size_limit(max(MAX_LINE, csv.field_size_limit()))


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    cells: list[str]


def _find_header(lines: list[str], wanted: Wanted, path: Path) -> _Header:
    declared = _SEP_LINE.fullmatch(lines[0]) if lines else None
    seen = []
    for number, line in enumerate(lines[:HEADER_ROWS], 1):
        if (declared and number == 1) or not line.strip(_SEPARATORS + ' "'):
            continue
        rows = {
            separator: next(csv.reader([line[:_LONGEST_HEADER]], delimiter=separator, skipinitialspace=True))
            for separator in (declared[1] if declared else _SEPARATORS)
        }
        seen += [max(rows.values(), key=len)]
        if fitting := [separator for separator, cells in rows.items() if not wanted.missing(cells)]:
            separator = max(fitting, key=lambda separator: len(rows[separator]))
            return _Header(number, separator if len(rows[separator]) > 1 else _NO_SEPARATOR, rows[separator])
    raise wanted.not_found(seen, path)


def _plain_block(block: str, first: int, header: _Header, keep: list[int]) -> pl.DataFrame | None:
    """The block parsed by polars, if each line is one whole, well-formed row; else None."""
    if len(header.cells) > _WIDEST_PLAIN or block.startswith("\ufeff"):
        return None
    separator = f"\\x{ord(header.separator):02x}"
    cell = f'(?:"(?:[^"]|"")*"|[^"{separator}]*)'
    every = pl.DataFrame({"line": pl.Series([block[:-1]]).str.split("\n")[0]}).with_row_index("_row", first)
    lines = every.filter(~pl.col("line").str.contains(f'^(?:[\\s{separator}]|"")*$'))
    whole = lines["line"].str.contains(f"^{cell}(?:{separator}{cell}){{{len(header.cells) - 1}}}$")
    if lines.is_empty() or not whole.all():
        return None
    text = block if len(lines) == len(every) else lines["line"].str.join("\n").item() + "\n"
    frame = pl.read_csv(
        text.encode(), has_header=False, separator=header.separator, columns=keep, infer_schema=False
    )
    frame.columns = [str(place) for place in keep]
    return frame.with_columns(lines["_row"])


class _Records:
    """Python's parser, a row at a time, for ragged rows, stray quotes and cells over several lines."""

    def __init__(self, blocks: Iterator[str], header: _Header, skip_spaces: bool) -> None:
        self.pending: deque[str] = deque()
        self.line = header.line + 1
        self._blocks, self._header, self._skip_spaces = blocks, header, skip_spaces

    def _feed(self, taken: list[str]) -> Iterator[str]:
        while True:
            if not self.pending:
                self.pending.extend(split_lines(next(self._blocks, "")))
            if not self.pending:
                return
            taken.append(self.pending.popleft())
            yield taken[-1] + "\n"

    def take(self) -> list[str] | None:
        """The next row's cells, or None if its quotes do not pair up."""
        separator, width = self._header.separator, len(self._header.cells)
        taken: list[str] = []
        rows = csv.reader(
            self._feed(taken), delimiter=separator, strict=True, skipinitialspace=self._skip_spaces
        )
        try:
            cells = next(rows)
        except csv.Error:
            cells = None
        # Programs that write tabs seldom quote. There, a line that is a full row stays one, so that a
        # quotation mark that opens a sentence cannot swallow the rows that follow.
        full = [line.count(separator) == width - 1 for line in taken]
        swallowed = separator == "\t" and len(taken) > 1 and all(full)
        if cells is not None and not swallowed:
            self.line += len(taken)
            return cells
        self.pending.extendleft(reversed(taken[1:]))
        self.line += 1
        return taken[0].split(separator) if full[0] and separator in ("\t", _NO_SEPARATOR) else None


def _untidy_block(
    records: _Records, width: int, needed: int, keep: list[int], path: Path, bad_rows: BadRows
) -> pl.DataFrame:
    rows = []
    end = records.line + len(records.pending)
    while records.line < end:
        line, cells = records.line, records.take()
        if cells is None:
            reason = "a quotation mark is not closed. Quote the whole cell and double the marks inside it"
        elif not "".join(cells).strip():
            continue
        elif "".join(cells[width:]).strip():
            reason = f"it has {len(cells)} cells and the header {width}. Quote cells that hold the separator"
        elif len(cells) < needed:
            reason = (
                f"it ends after {len(cells)} of the header's {width} cells. Complete the row or remove it"
            )
        else:
            cells += [""] * (width - len(cells))
            rows.append([line, *(cells[place] for place in keep)])
            continue
        bad_rows.report(path, [line], reason)
    schema = pl.Schema({"_row": pl.Int64(), **{str(place): pl.String() for place in keep}})
    return pl.DataFrame(rows, schema=schema, orient="row")


def _without_repeats(frame: pl.DataFrame, header: _Header, keep: list[int]) -> pl.DataFrame:
    """Drop the header where it comes again, as it does in files that were joined end to end."""
    if len(keep) < 2 or not all(header_key(header.cells[place]) for place in keep):
        return frame
    same = [pl.col(str(place)).str.strip_prefix("\ufeff").eq_missing(header.cells[place]) for place in keep]
    return frame.filter(~pl.all_horizontal(same)) if frame.select(same[-1].any()).item() else frame


def scan_delimited(path: Path, wanted: Wanted, bad_rows: BadRows) -> Iterator[pl.DataFrame]:
    blocks = read_blocks(path, BLOCK)
    start = ""
    while start.count("\n") < HEADER_ROWS and len(start) < MAX_LINE and (block := next(blocks, "")):
        start += block
    *top, rest = start.split("\n", HEADER_ROWS)
    header = _find_header(top, wanted, path)
    places = wanted.places(header.cells, path)
    keep = used(places)
    needed = max((places[name][0] + 1 for name in wanted.required), default=0)
    blocks = chain(["".join(f"{line}\n" for line in top[header.line :]) + rest or "\n"], blocks)
    records = _Records(blocks, header, skip_spaces=not wanted.as_is)
    while block := "".join(f"{line}\n" for line in records.pending) or next(blocks, ""):
        records.pending.clear()
        frame = _plain_block(block, records.line, header, keep)
        if frame is None:
            records.pending.extend(split_lines(block))
            frame = _untidy_block(records, len(header.cells), needed, keep, path, bad_rows)
        else:
            records.line += block.count("\n")
        yield wanted.pick(_without_repeats(frame, header, keep), places)
