"""Tables whose cells carry a type: Parquet, workbooks and SAS data sets."""

import re
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial, reduce
from itertools import count
from pathlib import Path
from typing import IO

import polars as pl
import pyarrow as pa

from attendb.errors import InputError
from attendb.etl.tables.files import check_expansion, check_whole, reading
from attendb.etl.tables.headers import HEADER_ROWS, Wanted, used

BATCH_ROWS = 100_000
MAX_SHEET_CELLS = 50_000_000
"""From A1 to the furthest value, over all sheets. The reader sets memory aside for every one, empty or not."""

_DECIMAL = r"^-?0$|^-?\d+\.\d+$"
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c(?: [^<>]*?)? r=["']([A-Z]{1,9})(\d{1,9})["'][^<>]*(?<!/)>""")


@contextmanager
def _parsing(path: Path, kind: str, *errors: type[Exception]) -> Iterator[None]:
    # The libraries' own messages can quote a cell, so they are left out.
    errors += (pl.exceptions.PolarsError, pa.ArrowException)
    with reading(path):
        try:
            yield
        except errors:
            raise InputError(
                f"{path} cannot be read as {kind}: it is damaged, has a password, or a column holds "
                "something other than text, numbers or dates. Export it again, or as CSV."
            ) from None


def _by_place(frame: pl.DataFrame, header: Sequence[str], first: int) -> pl.DataFrame:
    return frame.rename(lambda name: str(header.index(name))).with_row_index("_row", first)


def scan_parquet(path: Path, wanted: Wanted) -> Iterator[pl.DataFrame]:
    from pyarrow.parquet import ParquetFile

    with _parsing(path, "Parquet"), ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
        header = file.schema_arrow.names
        places = wanted.places(header)
        names = [header[place] for place in used(places)]
        batches = file.iter_batches(BATCH_ROWS, columns=names, use_threads=False)
        first = 1
        for batch in batches if file.metadata.num_rows else [file.schema_arrow.empty_table().select(names)]:
            yield wanted.pick(_by_place(pl.DataFrame(batch), header, first), places)
            first += len(batch)


def scan_sas(path: Path, wanted: Wanted) -> Iterator[pl.DataFrame]:
    try:
        import pyreadstat
    except ImportError:
        raise InputError(f'{path} is a SAS file. To read it: pip install "attendb[sas]"') from None

    read = pyreadstat.read_xport if path.suffix.lower() == ".xpt" else pyreadstat.read_sas7bdat
    with _parsing(path, "SAS", pyreadstat.ReadstatError, pyreadstat.PyreadstatError):
        header = read(path, metadataonly=True, output_format="dict")[1].column_names
        places = wanted.places(header)
        names = [header[place] for place in used(places)]
        size = 5 * BATCH_ROWS  # each call reads its way past the earlier rows, so take few and large
        for offset in count(0, size):
            frame = read(path, usecols=names, row_offset=offset, row_limit=size, output_format="polars")[0]
            yield wanted.pick(_by_place(frame, header, offset + 1), places)
            if len(frame) < size:
                return


def _area(sheet: IO[bytes]) -> int:
    """The cells from A1 to the furthest value. The size that a sheet states is optional, and may be false."""
    columns, height, rest = set[bytes](), 0, b""
    while block := sheet.read(1 << 20):
        if cells := _FILLED_CELL.findall(block := rest + block):
            letters, rows = zip(*cells, strict=True)
            columns, height = columns.union(letters), max(height, *map(int, set(rows)))
        rest = block[-1000:]
    widths = (reduce(lambda n, letter: 26 * n + letter - ord("A") + 1, letters, 0) for letters in columns)
    return max(widths, default=0) * height


def _check_size(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        size = sum(member.file_size for member in archive.infolist())
        check_expansion(path, size)
        check_whole(path, size)
        if sum(_area(archive.open(member)) for member in archive.infolist()) > MAX_SHEET_CELLS:
            raise InputError(
                f"{path} spans more than {MAX_SHEET_CELLS:,} cells, the limit. "
                "Clear stray cells far from the table, or save it as CSV."
            )


def _header_row(sheet: pl.DataFrame, wanted: Wanted) -> int | None:
    rows = enumerate(sheet.head(HEADER_ROWS).rows())
    return next((i for i, row in rows if any(row) and not wanted.missing(row)), None)


def _unrounded(text: str, number: pl.Series) -> pl.Expr:
    """As text, the workbook reader keeps nine decimals of a number. This puts the others back."""
    rounded = pl.col(text).cast(pl.Float64, strict=False) != number
    return pl.when(rounded).then(number.cast(pl.String)).otherwise(text).alias(text)


def _dates_alone(cells: pl.Expr) -> pl.Expr:
    """The reader gives every date a time. A column in which that is always midnight holds only days."""
    day = cells.str.replace(r"^(\d{4}-\d\d-\d\d) 00:00:00$", "$1")
    return pl.when(day.str.contains(":", literal=True).any()).then(cells).otherwise(day)


def scan_workbook(path: Path, wanted: Wanted) -> Iterator[pl.DataFrame]:
    import fastexcel

    with _parsing(path, "a workbook", fastexcel.FastExcelError):
        if zipfile.is_zipfile(path):
            _check_size(path)
        book = fastexcel.read_excel(path)
        if (sheet := wanted.sheet) is not None and sheet not in book.sheet_names:
            raise InputError(f"{path} has no sheet `{sheet}`. Choose among {', '.join(book.sheet_names)}.")
        load = partial(book.load_sheet, header_row=None, skip_rows=0)
        names = [sheet] if sheet else book.sheet_names
        sheets = {name: load(name, dtypes="string").to_polars().fill_null("") for name in names}
    found = {name: row for name, cells in sheets.items() if (row := _header_row(cells, wanted)) is not None}
    if not found:
        raise wanted.not_found(row for cells in sheets.values() for row in cells.head(HEADER_ROWS).rows())
    if len(found) > 1:
        offer = ', or choose in the dataset: sheet = "..."' if "sheet" in wanted.offers else ""
        raise InputError(f"{path}: the sheets {' and '.join(found)} each have the columns. Keep one{offer}.")
    [(name, row)] = found.items()
    places = wanted.places(sheets[name].row(row))
    rows = _by_place(sheets[name], sheets[name].columns, 1)
    if rounded := [place for place in used(places) if rows[str(place)].str.contains(_DECIMAL).any()]:
        numbers = load(name, dtypes="float").to_polars()
        rows = rows.with_columns(_unrounded(str(place), numbers.to_series(place)) for place in rounded)
    rows = rows[row + 1 :].with_columns(_dates_alone(pl.col(str(place))) for place in used(places))
    yield wanted.pick(rows.filter(pl.any_horizontal(pl.exclude("_row").str.strip_chars() != "")), places)
