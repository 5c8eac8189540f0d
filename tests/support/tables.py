"""One table in the many spellings that people save it in."""

import bz2
import csv
import gzip
import io
import lzma
from dataclasses import dataclass
from datetime import date

import polars as pl
import xlsxwriter
from hypothesis import strategies as st

HEADER_STYLES = {
    "plain": str,
    "upper": str.upper,
    "words": lambda name: name.replace("_", " ").title(),
    "joined": lambda name: name.title().replace("_", ""),
    "padded": " {} ".format,
}
PACKERS = {"": bytes, ".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}
DATE_STYLES = {
    "iso": date.isoformat,
    "timestamp": "{:%Y-%m-%d}T08:30:00+01:00".format,
    "compact": "{:%Y%m%d}".format,
    "day-first": "{:%d/%m/%Y}".format,
    "dotted": lambda day: f"{day.day}.{day.month}.{day.year}",
    "compact day-first": "{:%d%m%Y}".format,
    "month-first": lambda day: f"{day.month}/{day.day}/{day.year} 3:05 PM",
    "sas": lambda day: f"{day:%d%b%Y}".upper(),
    "sas datetime": lambda day: f"{day:%d%b%Y}:08:30:00".upper(),
    "words": "{:%B %d, %Y}".format,
    "excel number": lambda day: str((day - date(1899, 12, 30)).days),
    "sas number": lambda day: str((day - date(1960, 1, 1)).days),
}


@dataclass(frozen=True)
class Spelling:
    kind: str = "csv"
    separator: str = ","
    sep_line: bool = False
    encoding: str = "utf-8"
    line_end: str = "\n"
    last_line_end: bool = True
    quoting: int = csv.QUOTE_MINIMAL
    titles: int = 0
    empty_rows: bool = False
    empty_columns: bool = False
    header_style: str = "plain"
    packing: str = ""


spellings = st.builds(
    Spelling,
    kind=st.sampled_from(["csv", "csv", "csv", "csv", "xlsx", "parquet"]),
    separator=st.sampled_from(",;\t|"),
    sep_line=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    last_line_end=st.booleans(),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    titles=st.integers(0, 3),
    empty_rows=st.booleans(),
    empty_columns=st.booleans(),
    header_style=st.sampled_from(sorted(HEADER_STYLES)),
    packing=st.sampled_from(sorted(PACKERS)),
)


def write_sheet(path, **sheets):
    with xlsxwriter.Workbook(path, {"strings_to_formulas": False, "default_date_format": "dd/mm/yy"}) as book:
        for name, grid in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(grid):
                sheet.write_row(number, 0, row)
    return path


def write_table(folder, header, rows, spelling):
    """Write rows of text under a header, and return the file."""
    header = [HEADER_STYLES[spelling.header_style](name) for name in header]
    path = folder / f"table.{spelling.kind}"
    if spelling.kind == "parquet":
        pl.DataFrame(rows, schema=dict.fromkeys(header, pl.String), orient="row").write_parquet(path)
        return path
    grid = [header]
    for row in rows:
        grid += [list(row), [""] * len(header), []] if spelling.empty_rows else [list(row)]
    if spelling.empty_columns:
        grid = [row and ["", row[0], "", *row[1:], ""] for row in grid]
    grid = [["Séjours 2020, all wards; draft"], [], ["Made on", "2020-12-31"]][: spelling.titles] + grid
    if spelling.kind == "xlsx":
        return write_sheet(path, Notes=[["See the next sheet"]], Data=grid)
    text = io.StringIO()
    text.write(f"sep={spelling.separator}\r\n" if spelling.sep_line else "")
    csv.writer(text, delimiter=spelling.separator, quoting=spelling.quoting).writerows(grid)
    content = text.getvalue().replace("\r\n", spelling.line_end)
    content = content if spelling.last_line_end else content.removesuffix(spelling.line_end)
    path = folder / f"table.csv{spelling.packing}"
    path.write_bytes(PACKERS[spelling.packing](content.encode(spelling.encoding)))
    return path
