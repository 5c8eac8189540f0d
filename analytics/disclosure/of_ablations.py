"""What may leave of an ablation."""

import polars as pl

from attendb.analytics.disclosure.adjustments import enough_cases
from attendb.analytics.disclosure.rules import COARSE, Rule, coarse

_RUN = "ablation model k split"
_OUTWARDS = f"{COARSE} Intervals are rounded outwards."


def _widened(rows: pl.DataFrame, floor: int) -> pl.DataFrame:
    """A row that is too small for any figure goes, with its label and its findings."""
    ends = {"low": -1, "high": 1, "without_low": -1, "without_high": 1}
    return rows.filter(pl.col("f1").is_not_null()).with_columns(
        coarse(pl.col(name), pl.col("n_pathways"), way).alias(name)
        for name, way in ends.items()
        if name in rows
    )


def _enough_activations(rows: pl.DataFrame, floor: int) -> pl.DataFrame:
    return rows.with_columns(
        mean_tvd=pl.when(pl.col("share") * pl.col("n_readings") >= floor).then("mean_tvd")
    )


# Counts of tokens and cases are rounded too, since they follow one document's length.
RULES = {
    "source_value": Rule(
        f"{_RUN} module n_seeds low high finding without_low without_high worth",
        scores="delta_f1 f1 without_delta_f1",
        support="n_pathways",
        adjust=_widened,
        note=_OUTWARDS,
    ),
    "variant_scores": Rule(
        f"{_RUN} variant module all_data subset label n_seeds low high",
        scores="precision recall f1 f1_sd delta_f1",
        people="n_train",
        support="n_pathways",
        adjust=_widened,
        note=_OUTWARDS,
    ),
    "ablation_summary": Rule(
        f"{_RUN} module mean_tvd random_tvd",
        scores="delta_f1 delta_f1_off f1 share_read random_f1",
        people="n_cases n_documents",
        support="n_pathways",
        adjust=enough_cases,
        note="The effects of a module with fewer cases than the floor are NULL.",
    ),
    "module_activity": Rule(
        f"{_RUN} module among other mean_selection mean_tvd",
        scores="share",
        people="n_readings",
        support="n_pathways",
        adjust=_enough_activations,
    ),
}
