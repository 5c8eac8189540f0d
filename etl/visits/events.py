"""The kinds of event. Only diagnoses are ICD codes; any other token is its code's text, after its kind's prefix."""

import re
from collections.abc import Mapping
from typing import Literal

import polars as pl

from attendb.etl.tables.values import NO_TEXT, first_true

OtherKind = Literal["procedures", "drugs", "labs"]
Kind = Literal["diagnoses", "procedures", "drugs", "labs"]

PREFIXES: dict[OtherKind, str] = {"procedures": "PROCEDURE//", "drugs": "MEDICATION//", "labs": "LAB//"}
OTHER_EVENTS = "rows of other events"

_WORDS = {
    "diagnoses": r"diagnos[ei]s|conditions?|dx",
    "procedures": r"procedures?|px",
    "drugs": r"drugs?|medications?|meds?|prescriptions?|rx",
    "labs": r"labs?|laboratory|lab[\W_]*(results?|tests?|events?)|measurements?|vitals?",
}


def kind_named(word: pl.Expr) -> pl.Expr:
    """The kind that a word such as `Medication` stands for, if any."""
    return first_true({kind: word.str.contains(f"(?i)^({words})$") for kind, words in _WORDS.items()})


def token(kind: pl.Expr, code: pl.Expr, unit: pl.Expr = NO_TEXT) -> pl.Expr:
    """As MEDS spells it. A value means nothing without its unit, so that is part of a lab's token."""
    prefix = kind.replace_strict(PREFIXES, default=None, return_dtype=pl.String)
    spelled = prefix + code.str.strip_prefix(prefix)
    return pl.coalesce(pl.when(kind == "labs").then(spelled + "//" + unit), spelled)


def readable(code: str, kind: OtherKind, names: Mapping[str, str]) -> str:
    """Such as `Lab: 50912 (mg/dL)`, or `Lab: Creatinine (mg/dL)` where the data has `names` for tokens.

    A unit or a result that is an id may have a name too, under `//` and that id.
    """
    name = names.get(code) or names.get(code.rpartition("//")[0])
    parts = [part.strip() for part in re.split("//+", code.removeprefix(PREFIXES[kind])) if part != "UNK"]
    last = parts.pop() if kind == "labs" and len(parts) > 1 else None
    unit = f" ({names.get(f'//{last}', last)})" if last else ""
    return f"{kind.removesuffix('s').title()}: {name or ' '.join(parts)}{unit}"
