"""What may leave of a model's scores, and of a comparison of two models.

One patient is behind many figures, and a reader can pool them. So the figures that nearly repeat another get more
noise, and so do groups. tests/analytics/disclosure/test_one_patient_reader.py measures what they tell together.
"""

from collections.abc import Callable
from functools import partial
from math import inf

import polars as pl

from attendb.analytics.disclosure.noise import ANY_SIGN, CASES, ERROR, OVER, VALUE, Count, Figure
from attendb.analytics.disclosure.rules import Filtered, Noisy

AUROC = 0.9
"""How far one of n cases can move an AUROC, times n."""
_MODELS = pl.col("models").sqrt()
"""With noise this much larger, the models of one outcome together tell as much as one. They share their counts."""

_LABELS, _TRUE, _FALSE = pl.col("labels"), pl.col("true_labels"), pl.col("labels") - pl.col("true_labels")
_FLAGGED, _HITS, _FOUND, _ALARMS = map(pl.col, ("flagged", "hits", "found", "alarms"))
_BOTH = "hits flagged"  # if only one of them changed with the threshold, that would tell whose flag did
_MOST, _MOST_TRUE = pl.col("most"), pl.col("most_true")
# People, where each counts as much as the one with the most rows.
EVERYONE, _CONTROLS = _LABELS / _MOST, _FALSE / _MOST
FEWER = pl.min_horizontal(EVERYONE, CASES, _FALSE / pl.col("most_false"))

SIZES: dict[str, Count | pl.Expr] = {
    "labels": Count(_MOST),
    "true_labels": Count(_MOST_TRUE),
    "false_labels": _FALSE.clip(0),
    "people": Count(people_of="labels"),
    "cases": Count(pl.lit(2), people_of="true_labels"),
    "controls": Count(pl.lit(2), people_of="false_labels"),
}
_PATIENTS = {
    "n_pathways": pl.col("people"),
    "n_case_pathways": pl.col("cases"),
    "n_control_pathways": pl.col("controls"),
}
_CELLS = {
    "false_labels": _FALSE,
    "hits": (pl.col("sensitivity") * _TRUE).round().fill_null(0),
    "flagged": _HITS + ((1 - pl.col("specificity")) * _FALSE).round().fill_null(0),
}


def _flags(scale: pl.Expr, order: Callable[[pl.Expr], pl.Expr]) -> dict[str, Count | Figure | pl.Expr]:
    """The scores at a threshold, from four noisy counts. The two of flagged labels have `scale` times the noise."""
    odds, spread = pl.col("threshold") / (1 - pl.col("threshold")), (scale**2 + 1 / 4).sqrt()
    hit, alarm = spread * _MOST_TRUE, spread * (_MOST_TRUE**2 + _MOST**2).sqrt()
    rate, people = partial(Figure, about=_BOTH), _FLAGGED / _MOST / scale
    return {
        "flagged": Count(scale * _MOST, _BOTH, part_of="labels"),
        "hits": Count(scale * _MOST_TRUE, _BOTH, part_of="true_labels"),
        "alarms": order((_FLAGGED - _HITS).clip(0, pl.col("false_labels"))),
        "found": order(_HITS),
        "sensitivity": rate(CASES, hit / _TRUE, _FOUND / _TRUE),
        "specificity": rate(_CONTROLS, alarm / _FALSE, 1 - _ALARMS / _FALSE),
        "ppv": rate(people, alarm / (_FOUND + _ALARMS), _FOUND / (_FOUND + _ALARMS)),
        "net_benefit": rate(
            people, (hit + odds * alarm) / _LABELS, (_FOUND - odds * _ALARMS) / _LABELS, ANY_SIGN
        ),
        "treat_all_net_benefit": rate(
            EVERYONE, (_MOST_TRUE + odds * alarm) / _LABELS, (_TRUE - odds * _FALSE) / _LABELS, ANY_SIGN
        ),
    }


_EXPECTED, _MOVE = pl.col("mean_probability"), (_MOST_TRUE + _MOST * _TRUE / _LABELS) / _LABELS
_OF_ANY_GROUP: dict[str, Count | Figure | pl.Expr] = {
    **SIZES,
    **_PATIENTS,
    "n_labels": _LABELS,
    "n_true_labels": pl.min_horizontal(_TRUE, _LABELS),
    **_flags(pl.lit(1.0), lambda count: count),
    "prevalence": Figure(EVERYONE, _MOVE, _TRUE / _LABELS),
    "mean_probability": Figure(EVERYONE, VALUE / OVER),
    "observed_expected": Figure(EVERYONE, _MOVE / _EXPECTED, _TRUE / _LABELS / _EXPECTED, (0, inf)),
    "calibration_slope": Figure(FEWER, 4 * _MODELS * ERROR / OVER.sqrt(), bounds=ANY_SIGN),
}

_PRECISION, _BRIER = 4, 3  # as AUROC
_TWICE = 2**0.5 * AUROC / OVER
_ANSWERS = pl.min_horizontal(EVERYONE, "n_answer_pathways")
_SCORES = r"(\w+_)?(aps|accuracy|recall_at_\d+)|baseline_auroc|events_(read|unknown)_share"


def answered(prefix: str, people: pl.Expr, about: str = "") -> dict[str, Figure]:
    """Precision is divided by the answers given, which may be far fewer than the `people` with a right one."""
    given = (pl.col(f"{prefix}recall") / pl.col(f"{prefix}precision")).fill_nan(1).clip(None, 1)
    return {
        f"{prefix}precision": Figure(people * given, about=about),
        f"{prefix}recall": Figure(people, about=about),
    }


def _in_order(count: pl.Expr) -> pl.Expr:
    """No higher threshold flags more, and the one in use keeps its count."""
    own, used = (x.filter("in_use").first().over("model") for x in (count, pl.col("threshold")))
    count = pl.when(pl.col("threshold") < used).then(count.clip(own)).otherwise(count.clip(None, own))
    return count.sort(descending=True).over("model", order_by="threshold")


_LADDER = pl.when("in_use").then(1.0).otherwise(2.5)

RULES: dict[str, Filtered | Noisy] = {
    "models": Filtered(
        "model kind dataset outcome variant_of without threshold threshold_chosen can_be_asked trained_here"
    ),
    "model_scores": Noisy(
        "model k split threshold",
        by_metric=True,
        given=_CELLS,
        figures={
            **_OF_ANY_GROUP,
            "auroc": Figure(FEWER, AUROC / OVER),
            "average_precision": Figure(FEWER, _PRECISION * _MODELS / OVER),
            "brier": Figure(EVERYONE, _BRIER * _MODELS / OVER),
            "calibration_intercept": Figure(FEWER, 3 * _MODELS * ERROR**2, bounds=ANY_SIGN),
            # Of a baseline and the gain over it, the one that a patient moves less gets the draw.
            "age_sex_auroc": Figure(FEWER, AUROC / OVER),
            "age_sex_auroc_gain": Figure(FEWER, _TWICE, pl.col("auroc") - pl.col("age_sex_auroc"), (-1, 1)),
            "code_counts_auroc_gain": Figure(FEWER, AUROC * _MODELS / OVER, bounds=(-1, 1)),
            "code_counts_auroc": Figure(
                FEWER, _TWICE * _MODELS, pl.col("auroc") - pl.col("code_counts_auroc_gain")
            ),
            "n_answer_pathways": Count(),
            _SCORES: Figure(EVERYONE),
            r"baseline_\w+_gain": Figure(EVERYONE, bounds=(-1, 1)),
            **{k: v for x in ("", "overlapping_", "official_") for k, v in answered(x, _ANSWERS).items()},
            r"(\w+_)?f1": Figure(_ANSWERS),
        },
        support=FEWER,
    ),
    "group_scores": Noisy(
        "model split attribute subgroup",
        people="groups",
        by_metric=True,
        given=_CELLS,
        figures=_OF_ANY_GROUP | {"auroc": Figure(FEWER, AUROC * _MODELS / OVER)},
        support=pl.when(pl.col("attribute") == "predicted risk").then(EVERYONE).otherwise(FEWER),
        note="The baselines, average precision, the Brier score and the intercept are released only for whole splits.",
    ),
    "threshold_scores": Noisy(
        "model split threshold in_use",
        given=_CELLS | {"days": _FLAGGED / pl.col("alerts_per_day")},
        figures={
            **SIZES,
            **_PATIENTS,
            **_flags(_LADDER, _in_order),
            "n_flagged_pathways": Count(_LADDER, _BOTH, people_of="flagged"),
            "flagged_share": Figure(EVERYONE, formula=(_FOUND + _ALARMS) / _LABELS),
            "alerts_per_day": Figure(EVERYONE, formula=(_FOUND + _ALARMS) / pl.col("days"), bounds=(0, inf)),
            "lead_days": Figure(_HITS / _MOST_TRUE / _LADDER, 3 * VALUE / OVER, bounds=(0, inf), about=_BOTH),
        },
        support=FEWER,
    ),
    "training_epochs": Noisy(
        "model k phase epoch",
        by_metric=True,
        among=pl.int_range(pl.len()) == FEWER.arg_min(),
        # They were measured once, so their noise must not follow the splits from night to night.
        given={"key": pl.lit(""), "smallest": 2 ** FEWER.log(2).floor()},
        figures={
            rf"{_SCORES}|(\w+_)?(auroc|average_precision|precision|recall|f1)": Figure(pl.col("smallest")),
            "loss": Figure(pl.col("smallest"), VALUE / OVER / 4, bounds=ANY_SIGN),
        },
    ),
}

_METRIC = pl.col("metric")
_UNIT = _METRIC.replace_strict({"average_precision": _PRECISION, "brier": _BRIER}, default=None) * _MODELS
_UNIT = _UNIT.fill_null(AUROC)
_AMONG = pl.when(_METRIC == "brier").then(EVERYONE).otherwise(FEWER)

COMPARED = {
    "model_comparisons": Noisy(
        "comparison first second metric",
        people="groups",
        given={"false_labels": _FALSE},
        figures={
            **SIZES,
            **_PATIENTS,
            "first_value": Figure(_AMONG, _UNIT / OVER, same_as=_METRIC),
            "difference": Figure(_AMONG, _UNIT / OVER, bounds=(-1, 1), ends="low high"),
            "second_value": Figure(_AMONG, formula=pl.col("first_value") - pl.col("difference")),
        },
        support=FEWER,
    )
}
