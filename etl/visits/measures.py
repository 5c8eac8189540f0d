"""Ages and lab results as people record them: limits, bands and words beside plain numbers."""

import polars as pl

from attendb.etl.tables.bad_rows import BadRows, Source
from attendb.etl.tables.values import each_distinct, with_numbers

_LIMIT = r"^(?i:(?<below>[<≤]=?|less than |under )|(?<above>[>≥]=?|greater than |over ))?\s*"
_RESULT = (
    rf"{_LIMIT}(?<number>[+\-−]?[\d.,'’\s]*\d[.,]?(?:[eE][+-]?\d+)?)"
    r"(?:\s*[(\[]?(?:HH?|LL?|\*+|!)[)\]]?|\s+(?<unit>[\p{L}%][\p{L}%/^*\d.]{0,15})|(?<percent>%))?$"
)
_AGE = (
    rf"{_LIMIT}[(\[]?(?<first>\d+)(?:\s*(?:-|–|to|, )\s*(?<last>\d+)[)\]]?)?"
    r"(?i)\s*(?:y|yo|yrs?|years?)?\s*(?:\+|(?:and|or) (?:over|older))?$"
)
_SHORT = {"pos": "positive", "neg": "negative"}
_STEP = 2e-7  # of a limit: the least that a 4-byte number keeps


def with_age(frame: pl.DataFrame, source: Source, bad_rows: BadRows) -> pl.DataFrame:
    """`age_days` as a number, from itself or `age_years`. A band stands for its middle, and `> 89` for 90."""
    if "age_days" in frame and frame["age_days"].dtype == pl.String:
        # As a number of days, 12.345 is as likely to be thirty-three years as twelve days.
        reason = "`age_days` could have three decimals or grouped thousands. Write whole days, as in 12345"
        frame = bad_rows.sift(frame, pl.col("age_days").str.contains(r"^[1-9]\d?\.\d{3}$"), source, reason)
        frame = with_numbers(frame, "age_days", source, bad_rows)
    elif "age_years" in frame:
        texts = frame["age_years"].unique()
        first, last = (pl.col(name).cast(pl.Int32, strict=False) for name in ("first", "last"))
        years = pl.coalesce(
            (first + last + 1) // 2,
            pl.when(pl.col("below").is_not_null()).then(first // 2),
            first + pl.col("above").str.contains(r"^[^=≥]*$").fill_null(False),
        )
        plain = texts.str.extract_groups(_AGE).struct.unnest().select(years.cast(pl.String)).to_series()
        frame = frame.with_columns(pl.col("age_years").replace(texts, plain.fill_null(texts)))
        frame = with_numbers(frame, "age_years", source, bad_rows)
        frame = frame.with_columns(age_days=(pl.col("age_years") * 365.25).ceil())
    return frame.drop("age_years", strict=False)


def _read(texts: pl.Series) -> pl.DataFrame:
    """For each result: its number as `value`, the side of it on which the truth lies, and what it adds to the token."""
    word = pl.lit(texts).str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars_end(".")
    is_word = pl.col("number").is_null() & word.str.contains(r"[\p{L}\d+-]")
    is_short = word.str.contains(r"^[^\s\p{Cc}]+( [^\s\p{Cc}]+){0,2}$") & (word.str.len_chars() <= 30)
    parts = texts.str.extract_groups(_RESULT).struct.unnest()
    return parts.select(
        value="number",
        side=pl.col("above").is_not_null().cast(pl.Int8) - pl.col("below").is_not_null(),
        word=pl.coalesce("unit", "percent", pl.when(is_word, is_short).then(word.replace(_SHORT))),
        is_prose=is_word & ~is_short,
    )


def with_results(frame: pl.DataFrame, source: Source, bad_rows: BadRows) -> tuple[pl.DataFrame, int]:
    """`value` as a number, and how many results are free text, which is not read.

    `>60` is just over 60, and so beyond a bin that ends there. A lab's result in words is part of its token.
    """
    is_lab, value = pl.col("kind") == "labs", pl.col("value")
    rows = frame.with_columns(*each_distinct(frame["value"], _read))
    worded = pl.when(is_lab).then(pl.format("{}//{}", "code", "word"))
    rows = rows.with_columns(code=pl.coalesce(worded, "code"))
    rows = with_numbers(rows, "value", source, bad_rows)
    rows = rows.with_columns(value + pl.col("side") * _STEP * value.abs().clip(_STEP))
    return rows.select(frame.columns), len(rows.filter(is_lab, "is_prose"))


def result(number: pl.Expr, text: pl.Expr) -> pl.Expr:
    """From a format that has a field for each. Its number may be a limit that has lost its sign."""
    return pl.coalesce(pl.when(text.str.contains(r"^[<>≤≥]=?\s*[\d.]")).then(text), number, text)
