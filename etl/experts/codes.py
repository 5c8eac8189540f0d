"""From a code or a range as an expert typed it to the audit's tokens."""

import re
from collections.abc import Collection
from pathlib import Path

import polars as pl

from attendb.etl.visits.icd import NOT_ICD, VERSION, Codes, expand_code, normalise_code
from attendb.etl.visits.spellings import read_cells


def _range_tokens(typed: str, codes: Codes, version: int | None) -> list[str]:
    if version == NOT_ICD:
        return [typed]
    inside = expand_code(typed, "icd9" if version == 9 else "icd10")
    if version == VERSION[codes]:
        return sorted(set(inside))
    return sorted({normalise_code(code, codes, version) for code in (inside if len(inside) > 1 else [typed])})


def as_tokens(
    rows: pl.DataFrame,
    columns: list[str],
    codes: Codes,
    version: int | None,
    path: Path,
    own: Collection[str] = (),
) -> pl.DataFrame:
    """The rows with `columns` normalised, each repeated for every category of a range.

    Drugs, labs and procedures, and the tokens in `own`, are no ICD codes and stay as they are.
    """
    if codes == "verbatim":
        return rows
    cells = rows.unpivot(columns, index="_row").group_by("value").agg(pl.col("_row").min())
    lines = dict(cells.sort("_row").iter_rows())
    kept = {typed for typed in lines if typed in own or "//" in typed}
    # A range is of the version of its first code.
    firsts = {typed: re.split("[-–—]", typed)[0].strip() for typed in lines if typed not in kept}
    read = read_cells({(firsts[x], None): f"{path}, row {lines[x]}" for x in firsts}, codes, version)
    tokens = [
        (typed, token)
        for typed, first in firsts.items()
        for code, its_version in read[first, None]
        for token in _range_tokens(code if typed == first else typed, codes, its_version)
    ]
    tokens += zip(kept, kept, strict=True)
    table = pl.DataFrame(tokens, {"_typed": pl.String, "_token": pl.String}, orient="row")
    for column in columns:
        joined = rows.join(table, left_on=column, right_on="_typed", maintain_order="left")
        rows = joined.drop(column).rename({"_token": column})
    return rows
