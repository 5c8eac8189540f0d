"""Comma-, semicolon-, tab- and bar-separated text. A row's number is the line on which it starts."""

import csv
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl
import pyarrow as pa
from pyarrow.csv import ConvertOptions, ParseOptions, ReadOptions, read_csv

from attendb.errors import InputError
from attendb.etl.tables.files import MAX_LINE, read_blocks
from attendb.etl.tables.headers import HEADER_ROWS, MAX_COLUMNS, Wanted, header_key, used

BLOCK = 2 << 20
"""Characters parsed at a time."""

_SEPARATORS = ",;\t|"
_NO_SEPARATOR = "\x1f"  # for a single column, in which a comma is part of the text
_SEP_LINE = re.compile(r'"?sep=([\t!#-~])"?[,;\t| ]*', re.IGNORECASE)
_SEARCHED = 1 << 20  # characters above the header
_OPENED = '"(?:[^"]|"")*'
_UNCLOSED = "a quotation mark is not closed. Quote the whole cell and double the marks inside it"
_TOO_MANY = "it has {} cells and the header {}. Quote cells that hold the separator"
_TOO_FEW = "it ends after {} of the header's {} cells. Complete the row or remove it"


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    cells: list[str]
    padded: bool = False
    """A space follows every separator, so it is no part of a cell even where cells keep their spaces."""


def _split(line: str, separator: str) -> list[str]:
    try:
        return next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:  # a cell too long for any header
        return []


def _header(line: int, separator: str, cells: list[str], below: list[str]) -> _Header:
    if len(cells) == 1:
        return _Header(line, _NO_SEPARATOR, cells)
    # R's write.table starts each row with its number, quoted or not, and gives that column no header.
    numbered = len(below) > 1 and all(
        re.match(rf'({number}|"\d+"){re.escape(separator)}', text)
        and len(row := _split(text, separator)) == len(cells) + 1
        and row[-1]
        for number, text in enumerate(below, 1)
    )
    padded = all(re.sub(f'{_OPENED}"', "", text).count(f"{separator} ") == len(cells) - 1 for text in below)
    return _Header(line, separator, [""] * numbered + cells, padded and bool(below))


def _find_header(lines: list[str], wanted: Wanted) -> _Header:
    declared = _SEP_LINE.fullmatch(lines[0]) if lines else None
    separators, seen, above = declared[1] if declared else _SEPARATORS, [], 0
    for number, line in enumerate(lines[:HEADER_ROWS], 1):
        if (declared and number == 1) or not line.strip(_SEPARATORS + ' "') or above > _SEARCHED:
            continue
        above += len(line)
        rows = {separator: _split(line, separator) for separator in separators}
        seen += [max(rows.values(), key=len)]
        if len(seen[-1]) > MAX_COLUMNS:
            raise InputError(
                f"{wanted.source}, row {number}: it has more than {MAX_COLUMNS:,} columns, the limit. Export fewer."
            )
        if fitting := [separator for separator, cells in rows.items() if not wanted.missing(cells)]:
            separator = max(fitting, key=lambda separator: len(rows[separator]))
            below = [line for line in lines[number:] if line.strip()][:20]
            return _header(number, separator, rows[separator], below)
    raise wanted.not_found(seen)


def _rows(blocks: Iterator[str], header: _Header, skip_spaces: bool) -> Iterator[pl.DataFrame]:
    """Each row's `text`, its `_row`, and whether its quotes are `paired`.

    A parser would take all that follows a stray quote for one cell. Here, that line stands alone.
    """
    sep, space = f"\\x{ord(header.separator):02x}", " " * skip_spaces
    lead = " *" * skip_spaces
    cell = rf'{lead}(?:{_OPENED}"|[^"{space}{sep}\n][^{sep}\n]*)?'
    whole, unfinished = rf"(?:{cell}{sep})*{cell}\n", rf"(?:{cell}{sep})*{lead}{_OPENED}$"
    text, line, held = pl.col("text"), header.line + 1, ""
    for block in chain(blocks, [""]):
        is_plain = not held and not header.padded and '"' not in block and "\ufeff" not in block
        if is_plain:  # each line is a row
            rows = pl.Series("text", [block]).str.split("\n", inclusive=True).explode().drop_nulls()
            frame = rows.to_frame().with_columns(_row=pl.int_range(line, line + len(rows)), paired=True)
            line += len(frame)
            yield frame.filter(text.str.contains(rf"[^\s{sep}]"))
            continue
        may_go_on = block and len(held) < MAX_LINE
        pattern = rf"{whole}|{unfinished}|.*\n" if may_go_on else rf"{whole}|.*\n"
        rows, held = pl.Series("text", [held + block]).str.extract_all(pattern).explode().drop_nulls(), ""
        if may_go_on and rows[-1:].str.contains(f"^{unfinished}").item():
            rows, held = rows[:-1], rows[-1]
        frame = rows.str.strip_prefix("\ufeff").to_frame()
        paired = text.str.contains(f"^{whole}$")
        if header.separator in ("\t", _NO_SEPARATOR):
            # Programs that write tabs seldom quote. There, a line that is a full row stays one.
            full = text.str.count_matches(sep) == (len(header.cells) - 1) * text.str.count_matches(r"\n")
            if header.separator == "\t":
                lines = pl.when(full).then(text.str.extract_all(r".*\n")).otherwise(pl.concat_list(text))
                frame = frame.select(lines.explode().drop_nulls())
            quoted = '"' + text.str.head(-1).str.replace_all('"', '""').str.replace_all(sep, '"$0"') + '"\n'
            frame = frame.select(text=pl.when(full & ~paired).then(quoted).otherwise(text))
        if skip_spaces and (header.padded or frame["text"].str.contains(f'(?:^|{sep}) +"').any()):
            frame = frame.select(text.str.replace_all(f'(^|{sep}) *({_OPENED}")|({sep}) ', "$1$2$3"))
        heights = frame["text"].str.count_matches("\n", literal=True)
        frame = frame.with_columns(_row=line + heights.cum_sum() - heights, paired=paired)
        line += int(heights.sum())
        yield frame.filter(~text.str.contains(rf'^(?:[\s{sep}]|"")*$'))


def _parse(
    rows: pl.DataFrame, separator: str, width: int, keep: list[int]
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The cells of the rows that have `width` of them, named by place; and the other rows, with their width."""
    widths: dict[int, int] = {}

    def set_aside(row: Any) -> str:
        widths[row.number - 2] = row.actual_columns
        return "skip"

    names = [str(place) for place in keep]
    data = (separator.join(map(str, range(width))) + "\n" + rows["text"].str.join("").item()).encode()
    cells = read_csv(
        pa.BufferReader(data),
        ReadOptions(use_threads=False, block_size=len(data)),
        ParseOptions(delimiter=separator, newlines_in_values=True, invalid_row_handler=set_aside),
        ConvertOptions(include_columns=names, column_types=dict.fromkeys(names, pa.string())),
    )
    others = rows[list(widths)].with_columns(width=pl.Series(widths.values(), dtype=pl.Int64))
    numbers = rows["_row"].filter(~rows["_row"].is_in(others["_row"].implode()))
    return pl.DataFrame(cells).with_columns(numbers), others


def _cells(rows: pl.DataFrame, header: _Header, needed: int, keep: list[int], wanted: Wanted) -> pl.DataFrame:
    """A row may lack the cells after the `needed` ones, and may have empty ones after the header's."""
    width = len(header.cells)
    frame, ragged = _parse(rows.filter("paired"), header.separator, width, keep)
    parts, faults = [frame], {_UNCLOSED: rows.filter(~pl.col("paired"))["_row"]}
    for (n,), alike in ragged.group_by("width"):
        if n < needed:
            faults[_TOO_FEW.format(n, width)] = alike["_row"]
            continue
        cells, _ = _parse(alike, header.separator, n, list(range(n)))
        spills = pl.any_horizontal(False, *(pl.col(str(i)).str.contains(r"\S") for i in range(width, n)))
        faults[_TOO_MANY.format(n, width)] = cells.filter(spills)["_row"]
        parts.append(cells.filter(~spills))
    for reason, numbers in sorted(faults.items(), key=lambda fault: fault[1].first() or 0):
        wanted.bad_rows.report(wanted.source, numbers, reason)
    return pl.concat(parts, how="diagonal").select(frame.columns).sort("_row")


def _without_repeats(frame: pl.DataFrame, header: _Header, keep: list[int]) -> pl.DataFrame:
    """Drop the header where it comes again, as it does in files that were joined end to end."""
    if len(keep) < 2 or not all(header_key(header.cells[place]) for place in keep):
        return frame
    same = [pl.col(str(place)).eq_missing(header.cells[place]) for place in keep]
    return frame.filter(~pl.all_horizontal(same)) if frame.select(same[-1].any()).item() else frame


def scan_delimited(path: Path, wanted: Wanted) -> Iterator[pl.DataFrame]:
    blocks = read_blocks(path, wanted.encoding, BLOCK)
    start = ""
    while start.count("\n") < HEADER_ROWS and len(start) < MAX_LINE and (block := next(blocks, "")):
        start += block
    *top, rest = start.split("\n", HEADER_ROWS)
    header = _find_header(top, wanted)
    places = wanted.places(header.cells)
    keep = used(places)
    needed = max((places[name][0] + 1 for name in wanted.required if name in places), default=0)
    blocks = chain(["".join(f"{line}\n" for line in top[header.line :]) + rest or "\n"], blocks)
    for rows in _rows(blocks, header, skip_spaces=header.padded or not wanted.as_is):
        frame = _cells(rows, header, needed, keep, wanted)
        yield wanted.pick(_without_repeats(frame, header, keep), places)
