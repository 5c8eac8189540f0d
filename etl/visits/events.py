"""The kinds of event. Only diagnoses are ICD codes; any other token is its code's text, after its kind's prefix."""

import re
from typing import Literal

import polars as pl

from attendb.etl.tables.bad_rows import BadRows, Source
from attendb.etl.tables.values import with_numbers

OtherKind = Literal["procedures", "drugs", "labs"]
Kind = Literal["diagnoses", "procedures", "drugs", "labs"]

PREFIXES: dict[OtherKind, str] = {"procedures": "PROCEDURE//", "drugs": "MEDICATION//", "labs": "LAB//"}
OTHER_EVENTS = "rows of other events"

_NOUNS = {"procedures": "Procedure", "drugs": "Drug", "labs": "Lab"}
_WORDS = {
    "diagnoses": r"diagnos[ei]s|conditions?|dx",
    "procedures": r"procedures?|px",
    "drugs": r"drugs?|medications?|meds?|prescriptions?|rx",
    "labs": r"labs?|laboratory|lab[\W_]*(results?|tests?|events?)|measurements?|vitals?",
}


def kind_named(word: pl.Expr) -> pl.Expr:
    """The kind that a word such as `Medication` stands for, if any."""
    named = (
        pl.when(word.str.contains(f"(?i)^({words})$")).then(pl.lit(kind)) for kind, words in _WORDS.items()
    )
    return pl.coalesce(named)


def token(kind: pl.Expr, code: pl.Expr, unit: pl.Expr | None = None) -> pl.Expr:
    """As MEDS spells it. A value means nothing without its unit, so that is part of a lab's token."""
    prefix = kind.replace_strict(PREFIXES, default=None, return_dtype=pl.String)
    spelled = prefix + code.str.strip_prefix(prefix)
    return (
        spelled if unit is None else pl.coalesce(pl.when(kind == "labs").then(spelled + "//" + unit), spelled)
    )


def readable(code: str, kind: OtherKind, name: str | None) -> str:
    """Such as `Lab: 50912 (mg/dL)`, or `Lab: Creatinine (mg/dL)` where the data has a `name` for it."""
    parts = [part.strip() for part in re.split("//+", code.removeprefix(PREFIXES[kind])) if part != "UNK"]
    unit = f" ({parts.pop()})" if kind == "labs" and len(parts) > 1 else ""
    return f"{_NOUNS[kind]}: {name or ' '.join(parts)}{unit}"


def with_values(frame: pl.DataFrame, source: Source, bad_rows: BadRows) -> pl.DataFrame:
    """`value` as a number. `<0.1` is taken at its limit, and a result in words, such as `positive`, has none."""
    text = pl.col("value").str.replace(r"^[<>≤≥]=?\s*", "")
    is_number = text.str.contains(r"^[+\-−]?[\d.,'’\s]*\d[.,]?([eE][+-]?\d+)?$")
    return with_numbers(frame.with_columns(pl.when(is_number).then(text)), "value", source, bad_rows)
