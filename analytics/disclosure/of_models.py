"""What may leave of a model's scores."""

import polars as pl

from attendb.analytics.disclosure.adjustments import enough_scored
from attendb.analytics.disclosure.rules import COARSE, FEWEST_SCORED, Rule, coarse

_OF_OUTCOMES = (
    r"^((age_sex_|code_counts_)?(auroc|auroc_gain|average_precision|brier)|calibration_(slope|intercept)"
    r"|sensitivity|specificity|ppv|(treat_all_)?net_benefit|prevalence|mean_probability)$"
)
_OF_ALL_LABELS = r"(brier|net_benefit|prevalence|mean_probability)$"
_SIZES = ("n_pathways", "n_case_pathways", "n_control_pathways")
_BY_CASES = "For an outcome, the patients who have it and those who do not must each be that many, and the fewer count."


def _rounded(rows: pl.DataFrame, floor: int) -> pl.DataFrame:
    """An outcome's rows, given _SIZES. Rounding only widens an interval."""
    everyone, cases, controls = map(pl.col, _SIZES)
    fewer, metric = pl.min_horizontal(cases, controls), pl.col("metric")
    # One patient moves a mean over all labels far less than one over the cases, and a rare outcome needs the digits.
    size = (
        pl.when(metric.str.contains(_OF_ALL_LABELS))
        .then(pl.min_horizontal(everyone, 10 * fewer))
        .otherwise(fewer)
    )
    enough = fewer >= max(floor, FEWEST_SCORED)
    rows = rows.filter((enough & metric.str.contains(_OF_OUTCOMES)) | (metric == "threshold"))
    ways = {"value": 0, "low": -1, "high": 1}
    return rows.with_columns(
        pl.when(metric == "threshold").then(name).otherwise(coarse(pl.col(name), size, way)).alias(name)
        for name, way in ways.items()
        if name in rows
    )


def _model_scores(rows: pl.DataFrame, floor: int) -> pl.DataFrame:
    sized = rows.with_columns(
        pl.col("value").filter(pl.col("metric") == name).min().over("model", "k", "split").alias(name)
        for name in _SIZES
    )
    of_outcome = pl.col("n_case_pathways").is_not_null()
    others = enough_scored(sized.filter(~of_outcome).drop(_SIZES), floor)
    return pl.concat([others, _rounded(sized.filter(of_outcome), floor).drop(_SIZES)])


RULES = {
    "model_scores": Rule(
        "model k split metric value low high",
        adjust=_model_scores,
        note=f"Counts, and splits under the floor or under 10 pathways, are left out. {COARSE} {_BY_CASES}",
    ),
    "group_scores": Rule(
        "model split attribute subgroup metric value low high",
        support=" ".join(_SIZES),
        adjust=_rounded,
        note=f"Groups under the floor or under 10 pathways are left out. {COARSE} {_BY_CASES}",
    ),
    "training_epochs": Rule("model k phase epoch metric value", note=COARSE),
}
