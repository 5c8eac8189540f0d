"""An expert's answers, from a table with one pair to a row or from a filled worksheet."""

from pathlib import Path

import polars as pl

from attendb.errors import InputError
from attendb.etl.experts.codes import as_tokens
from attendb.etl.experts.settings import ExpertSource
from attendb.etl.tables.bad_rows import BadRows
from attendb.etl.tables.table import read_table
from attendb.etl.tables.values import require, with_numbers
from attendb.etl.visits.icd import Codes

# The worksheet's headers. Its gradient columns are numbered, and their codes stand in the row beneath.
OTHER, REST, GRADIENT = "other", "rest of row", "gradient code"
_GRADIENTS = f"{GRADIENT} ?*"
_HEADERS = {
    "source": ["from", "disease_a", "cause", OTHER],
    "target": ["to", "disease_b", "outcome", REST, "gradient"],
    "weight": ["strength"],
    "related": ["is_related", "linked", "answer"],
}
_WORDS = {
    **dict.fromkeys(("related", "yes", "y", "true", "x"), "1"),
    **dict.fromkeys(("unrelated", "no", "n", "false"), "0"),
    **dict.fromkeys(("unsure", "?")),
}


def _weights(rows: pl.DataFrame, column: str, path: Path) -> pl.DataFrame:
    rows = with_numbers(rows, column, path)
    reason = f"`{column}` is negative. Give a positive weight, or 0 for unrelated"
    return BadRows().sift(rows, pl.col(column) < 0, path, reason)


def _answers(rows: pl.DataFrame, column: str, path: Path) -> pl.DataFrame:
    """The answers in `column` as weights; null for unsure."""
    rows = rows.with_columns(pl.col(column).str.to_lowercase().replace(_WORDS))
    reason = "an answer is not understood. Write related, unrelated, unsure or a weight"
    BadRows().sift(rows, pl.col(column).str.contains(r"^\D*$"), path, reason)
    return _weights(rows, column, path)


def _listed(rows: pl.DataFrame, path: Path) -> pl.DataFrame:
    for column in ("source", "target"):
        require(rows, column, path)
    rows = _weights(rows, "weight", path) if "weight" in rows else rows.with_columns(weight=None)
    weight = pl.col("weight").cast(pl.Float64)
    if "related" not in rows:
        return rows.with_columns(weight.fill_null(1))
    rows, related = _answers(rows, "related", path), pl.col("related")
    return rows.with_columns(weight=pl.when(related > 0).then(weight.fill_null(related)).otherwise(related))


def _worksheet(rows: pl.DataFrame, path: Path) -> pl.DataFrame:
    """`source` holds the other code, and `target` the answer for the rest of its row."""
    if rows.is_empty() or rows["source"][0] is not None or rows[_GRADIENTS][0].has_nulls():
        raise InputError(
            f"{path}: the row under the header must hold each column's gradient code. "
            "Put it back, or copy the answers into a new worksheet."
        )
    anchors = rows[_GRADIENTS][0].to_list()
    answered = pl.col("target").is_not_null() | (pl.col(_GRADIENTS).list.drop_nulls().list.len() > 0)
    rows = rows[1:]
    labels = (pl.int_range(pl.len()) == 0) & pl.col("source").is_null()
    rows = rows.filter(answered & ~labels)
    require(rows.rename({"source": OTHER}), OTHER, path)
    cells = rows.with_columns(anchor=pl.lit(anchors)).explode(_GRADIENTS, "anchor")
    cells = cells.select(
        "source", "_row", target="anchor", anchor="anchor", weight=pl.coalesce(_GRADIENTS, "target")
    )
    return _answers(cells, "weight", path)


def read_pairs(
    path: Path, spec: ExpertSource, codes: Codes, unused: dict[str, None] | None = None
) -> pl.DataFrame:
    """source, target, weight (0 for unrelated) and anchor, for each pair that has an answer.

    `unused` gains the headers of a list's other columns.
    """
    others: dict[str, None] = {}
    rows = read_table(
        path,
        ["source", "target"],
        ["weight", "related", _GRADIENTS],
        columns=spec.columns,
        usual=_HEADERS,
        several=[_GRADIENTS],
        encoding=spec.encoding,
        offers=[f"columns.{name}" for name in _HEADERS],
        unused=others,
    )
    if _GRADIENTS in rows:  # its codes are the audit's own tokens already
        rows = _worksheet(rows.with_columns(pl.concat_list(_GRADIENTS)), path)
    else:
        rows = _listed(rows, path).with_columns(anchor=pl.lit(None, pl.String))
        rows = as_tokens(rows, ["source", "target"], codes, spec.icd_version, path)
        if unused is not None:
            unused |= others
    rows = rows.select("source", "target", "weight", "anchor").drop_nulls("weight")
    if rows.is_empty():
        raise InputError(f"{path} holds no answer. Fill it in, or remove the expert from the study.")
    return rows
