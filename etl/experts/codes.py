"""From a code or a range as an expert typed it to the audit's tokens."""

import re

import polars as pl

from attendb.etl.visits.icd import VERSION, Codes, expand_code, likely_version, normalise_code


def _tokens(typed: str, codes: Codes, version: int | None) -> list[str]:
    if codes == "verbatim":
        return [typed]
    version = version or likely_version(re.split("[-–—]", typed)[0], codes)
    if version == VERSION[codes]:
        return expand_code(typed, codes)
    inside = expand_code(typed, "icd9" if version == 9 else "icd10")
    return sorted({normalise_code(code, codes, version) for code in (inside if len(inside) > 1 else [typed])})


def as_tokens(rows: pl.DataFrame, column: str, codes: Codes, version: int | None) -> pl.DataFrame:
    """The rows with `column` normalised, each repeated for every category of a range."""
    spelled = [(typed, token) for typed in rows[column].unique() for token in _tokens(typed, codes, version)]
    table = pl.DataFrame(spelled, {column: pl.String, "_token": pl.String}, orient="row")
    return rows.join(table, column, maintain_order="left").drop(column).rename({"_token": column})
