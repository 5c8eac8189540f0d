"""An expert's answers, from a table with one pair to a row or from a filled worksheet."""

from collections.abc import Collection
from pathlib import Path

import polars as pl

from attendb.errors import InputError
from attendb.etl.experts.codes import as_tokens
from attendb.etl.experts.settings import ExpertSource
from attendb.etl.experts.sheets import GRADIENTS, OTHER, REST, WORDS, read_grid
from attendb.etl.tables.bad_rows import STOP
from attendb.etl.tables.table import read_table
from attendb.etl.tables.values import require, with_numbers
from attendb.etl.visits.icd import Codes

_HEADERS = {
    "source": ["from", "disease_a", "cause", "e1_concept_id", OTHER],
    "target": ["to", "disease_b", "outcome", "e2_concept_id", REST, "gradient"],
    "weight": ["strength", "rr", "rr_shrunk", "rr_in_previous_study", "relative_risk", "risk_ratio"],
    "related": ["is_related", "linked", "answer"],
}


def _weights(rows: pl.DataFrame, column: str, path: Path) -> pl.DataFrame:
    rows = with_numbers(rows, column, path)
    reason = f"`{column}` is negative. Give a positive weight, or 0 for unrelated"
    return STOP.sift(rows, pl.col(column) < 0, path, reason)


def _answers(rows: pl.DataFrame, column: str, path: Path) -> pl.DataFrame:
    """The answers in `column` as weights; null for unsure."""
    rows = rows.with_columns(pl.col(column).str.to_lowercase().replace(WORDS))
    reason = "an answer is not understood. Write related, unrelated, unsure or a weight"
    STOP.sift(rows, pl.col(column).str.contains(r"^\D*$"), path, reason)
    return _weights(rows, column, path)


def _listed(rows: pl.DataFrame, path: Path) -> pl.DataFrame:
    for column in ("source", "target"):
        require(rows, column, path)
    rows = _weights(rows, "weight", path) if "weight" in rows else rows.with_columns(weight=None)
    weight = pl.col("weight").cast(pl.Float64)
    if "related" not in rows:
        return rows.with_columns(weight.fill_null(1))
    # An empty answer is as if the pair were not there, so `asked` decides.
    rows, related = _answers(rows.drop_nulls("related"), "related", path), pl.col("related")
    return rows.with_columns(weight=pl.when(related > 0).then(weight.fill_null(related)).otherwise(related))


def read_pairs(
    path: Path,
    spec: ExpertSource,
    codes: Codes,
    unused: dict[str, None] | None = None,
    own: Collection[str] = (),
) -> pl.DataFrame:
    """source, target, weight (0 for unrelated, null for unsure) and anchor, for each pair that has an answer.

    `unused` gains the headers of a list's other columns.
    """
    others: dict[str, None] = {}
    rows = read_table(
        path,
        ["source", "target"],
        ["weight", "related", GRADIENTS],
        columns=spec.columns,
        usual=_HEADERS,
        several=[GRADIENTS],
        encoding=spec.encoding,
        offers=[f"columns.{name}" for name in _HEADERS],
        unused=others,
        prose=["source", "target"] if codes == "verbatim" else (),  # NA may be a word, or sodium
    )
    if GRADIENTS in rows:
        rows = read_grid(rows.with_columns(pl.concat_list(GRADIENTS)), path)
    else:
        rows = _listed(rows, path).with_columns(anchor=pl.lit(None, pl.String))
        rows = as_tokens(rows, ["source", "target"], codes, spec.icd_version, path, own)
        if unused is not None:
            unused |= others
    rows = rows.select("source", "target", "weight", "anchor")
    if rows["weight"].is_null().all():
        raise InputError(f"{path} holds no answer. Fill it in, or remove the expert from the study.")
    return rows
