"""Strict readings of a table's text columns."""

from collections.abc import Callable, Mapping

import polars as pl

from attendb.etl.tables.bad_rows import STOP, BadRows, Source

NULLS = ("NA", "NULL", "<NA>", "\\N", "#N/A")
"""What R, pandas, databases and spreadsheets write for an empty cell."""
NULL_WORDS = (*NULLS, "NaN", "nan", "NaT", "None", "null", "N/A", ".")
"""With those that could be a label or a faulty weight, but not an id, a date or a code."""
ROUNDED_ID = r"^-?\d(?:[.,]\d+)?[eE]\+\d\d$"
NO_TEXT = pl.lit(None, pl.String)

_GROUP = "[ '’\u00a0\u202f]"


def as_text(column: pl.Series) -> pl.Series:
    """A typed column as a person would type it: a whole float has no `.0`."""
    if column.dtype.is_float():
        return column.cast(pl.String).str.strip_suffix(".0")
    if column.dtype.is_decimal():
        return column.cast(pl.String).str.replace(r"\.0+$", "")
    return column.cast(pl.String)


def any_holds(cells: pl.Series, pattern: str) -> bool:
    """Whether some cell has one of a class of characters. One search of them all is faster than one of each."""
    return bool(cells[cells.hash().arg_unique()].str.join().str.contains(pattern).item())


def numbered(cells: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The distinct cells, and the place of each cell among them."""
    coded = cells.to_arrow().dictionary_encode(null_encoding="encode")
    return pl.Series(cells.name, coded.dictionary), pl.Series(coded.indices)


def each_distinct(cells: pl.Series, read: Callable[[pl.Series], pl.DataFrame]) -> pl.DataFrame:
    """As `read(cells)`, which gives a row for each cell, but it is shown each distinct cell once."""
    distinct, places = numbered(cells)
    return read(distinct)[places]


def first_true(tests: Mapping[str, pl.Expr]) -> pl.Expr:
    """The name of the first test that a row passes, if any."""
    return pl.coalesce(pl.when(test).then(pl.lit(name)) for name, test in tests.items())


def as_id(cells: pl.Series) -> pl.Series:
    """Whole numbers as they were before pandas made them `7.0`, or R `1e+05`.

    Past 15 digits, and in Excel's `1.23457E+11`, digits are lost. Those cells stay, and fit `ROUNDED_ID`.
    """
    if not any_holds(cells, "[.,+]"):
        return cells
    exact = cells.str.extract(r"^(-?\d(?:[.,]\d+)?e\+(?:0\d|1[0-4]))$").str.replace(",", ".", literal=True)
    whole = exact.cast(pl.Float64).round().cast(pl.Int64).cast(pl.String)
    return whole.fill_null(cells.str.replace(r"^(-?\d+)[.,]0$", "$1"))


def require(frame: pl.DataFrame, column: str, path: Source, bad_rows: BadRows = STOP) -> pl.DataFrame:
    """Refuse the rows in which `column` is empty, and return the others."""
    reason = f"`{column}` is empty, or a mark for that such as NA. Fill it in"
    return bad_rows.sift(frame, pl.col(column).is_null(), path, reason)


def _local_numbers(text: pl.Series) -> tuple[pl.Series, pl.Series]:
    """Numbers with decimal commas or grouped digits, and which of them could be read in two ways."""
    text = text.str.strip_chars().str.replace("−", "-", literal=True)
    spaced = text.str.contains(rf"^[+-]?\d{{1,3}}({_GROUP}\d{{3}})+\b")
    text = text.str.replace_all(_GROUP, "").zip_with(spaced, text)

    def read(point: str, group: str) -> pl.Series:
        grouped = text.str.contains(rf"^[+-]?[1-9]\d{{0,2}}([{group}]\d{{3}})+([{point}]\d*)?$")
        plain = text.str.replace_all(group, "", literal=True).str.replace(point, ".", literal=True)
        stray = text.str.contains(group, literal=True) & ~grouped
        return plain.cast(pl.Float64, strict=False).set(stray, None)

    point, comma = read(".", ","), read(",", ".")
    # 1,234 and 1.234 read in both ways. The other cells decide; failing that, only 1.234 is taken.
    twofold = (point != comma).fill_null(False)
    only_point, only_comma = point.is_not_null() & comma.is_null(), comma.is_not_null() & point.is_null()
    has_point = text.str.contains(".", literal=True).fill_null(False)
    if only_comma.any() and not only_point.any():
        groups_by_point = (only_comma & has_point).any()
        return comma.fill_null(point), twofold & has_point & (not groups_by_point)
    return point.fill_null(comma), twofold & ~has_point & (only_comma.any() or not only_point.any())


def with_numbers(frame: pl.DataFrame, column: str, path: Source, bad_rows: BadRows = STOP) -> pl.DataFrame:
    """The frame with `column` as finite Float64, less its bad rows. An empty cell stays null."""
    cells = frame[column]
    values = cells.cast(pl.Float64, strict=False)
    unclear = pl.repeat(False, len(frame), eager=True)
    if values.null_count() > cells.null_count():
        cells = cells.set(cells.str.strip_chars().is_in(NULLS), None)
        values, unclear = _local_numbers(cells)
    bad = cells.is_not_null() & ~values.is_finite().fill_null(False)
    frame = frame.with_columns(values.alias(column), _unclear=unclear)
    reason = f"`{column}` is not a finite number (it is text, NaN or infinity). Correct it"
    frame = bad_rows.sift(frame, pl.lit(bad), path, reason)
    reason = f"`{column}` could have three decimals or grouped thousands. Write it as 1234 or 1.2340"
    return bad_rows.sift(frame, pl.col("_unclear"), path, reason).drop("_unclear")


def with_icd_version(frame: pl.DataFrame, path: Source, bad_rows: BadRows) -> pl.DataFrame:
    """The frame with `icd_version` as 9, 10 or null, from `9`, `ICD-10`, `ICD9CM` and the like."""
    written = pl.col("icd_version")
    version = written.str.extract(r"(?i)^(?:icd)?[ _-]*0?(9|10)(?:[.,]0+)?(?:[ _-]*[a-z]{2,3})?$")
    unknown = written.is_not_null() & version.is_null()
    frame = bad_rows.sift(frame, unknown, path, "`icd_version` is neither 9 nor 10. Correct it")
    return frame.with_columns(version.cast(pl.Int8))
