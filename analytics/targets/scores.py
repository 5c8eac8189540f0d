"""Recall, false alarms and AUROC with their intervals, beside what age, sex and length alone can do."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from attendb.analytics.queries import SQL
from attendb.schema.queries import Connection

Z = 1.96
LEAST_GAIN = 0.01  # a fitted baseline is a little off, which must not count for a model that reads the same
FEWEST_TO_FIT = 20


def wilson(share: pl.Expr, n: pl.Expr) -> tuple[pl.Expr, pl.Expr]:
    middle, half = share + Z**2 / (2 * n), Z * (share * (1 - share) / n + Z**2 / (4 * n**2)).sqrt()
    low, high = ((end / (1 + Z**2 / n)).round(12).clip(0, 1) for end in (middle - half, middle + half))
    return low, high


def _with_baseline(rows: pl.DataFrame) -> pl.DataFrame:
    """One label's rows, scored by a logistic regression. Without enough others it is fitted on them, to its gain."""
    years, male = pl.col("years").fill_null(strategy="mean") / 10, (pl.col("sex") == "M").cast(pl.Float64)
    terms = [
        years,
        years**2,
        male,
        male * years,
        pl.col("length").log1p(),
        pl.col("length"),
        pl.col("cut").log1p(),
    ]
    x = (
        rows.select(term.cast(pl.Float64).alias(str(n)) for n, term in enumerate(terms))
        .fill_null(strategy="mean")
        .fill_null(0)
        .to_numpy()
    )
    x = np.column_stack([np.ones(len(x)), (x - x.mean(0)) / x.std(0).clip(1e-6)])
    y, others = rows["is_case"].to_numpy(), rows["fitting"].to_numpy()
    fitted = others if min(y[others].sum(), (~y[others]).sum()) >= FEWEST_TO_FIT else ~others
    return rows.with_columns(baseline=(x @ _logistic(x[fitted], y[fitted])).round(9)).filter(
        ~pl.col("fitting")
    )


def _logistic(x: NDArray[Any], y: NDArray[Any]) -> NDArray[Any]:
    """Newton's steps, with a ridge that keeps separable data finite."""
    weights = np.zeros(x.shape[1])
    for _ in range(25):
        p = (1 + np.tanh(x @ weights / 2)) / 2
        weights += np.linalg.solve((x.T * (p * (1 - p))) @ x + np.eye(len(weights)), x.T @ (y - p) - weights)
    return weights


def discrimination(con: Connection, contrast: pl.DataFrame, fewest: int) -> dict[str, object]:
    """From the rows of contrast.sql. The figures are None with under `fewest` pathways of cases or of controls."""
    con.register("scored", pl.concat(map(_with_baseline, contrast.partition_by("label"))).to_arrow())
    [(pathways, auroc, baseline, variance, gain_variance)] = SQL.run(con, "targets/auroc").fetchall()
    con.unregister("scored")
    if pathways < max(fewest, 2):
        return dict.fromkeys(("auroc", "discriminates", "beats_baseline"))
    # Where the rows agree too well, the variance is no guide: it is 0 for five cases that all rank first.
    effective = auroc * (1 - auroc) / variance * (pathways - 1) / pathways if variance > 1e-12 else pathways
    low, high = pl.select(
        *(end.alias(name) for end, name in zip(wilson(pl.lit(auroc), pl.lit(effective)), "ab", strict=True))
    ).row(0)
    beats = low > 0.5 and auroc - baseline - Z * math.sqrt(gain_variance) > LEAST_GAIN
    figures = {"auroc": auroc, "auroc_low": low, "auroc_high": high, "baseline_auroc": baseline}
    return figures | {"discriminates": low > 0.5, "beats_baseline": beats}


def target_scores(
    con: Connection, results: Mapping[str, int], bands: pl.DataFrame, min_pathways: int
) -> pl.DataFrame:
    """The rows of `target_score_facts`. `results` has the ids that rates.sql names."""
    con.register("bands", bands.to_arrow())
    low, high = wilson(pl.col("rate"), pl.col("n_effective").cast(pl.Float64))
    rates, key = (
        SQL.frame(con, "targets/rates", **results).with_columns(low=low, high=high),
        ["attribute", "subgroup"],
    )
    whole = pl.col("attribute").is_null()
    shown = whole | (pl.col("n_hits") >= min_pathways)
    cases = rates.filter("is_case", whole | (pl.col("n_pathways") >= min_pathways)).select(
        *key,
        "n_pathways",
        n_cases="n_rows",
        **{
            name: pl.when(shown).then(column)
            for name, column in {
                "n_correct": "n_hits",
                "recall": "rate",
                "recall_low": "low",
                "recall_high": "high",
            }.items()
        },
    )
    controls = rates.filter(~pl.col("is_case")).select(
        *key,
        n_control_pathways="n_pathways",
        n_controls="n_rows",
        false_alarm_rate="rate",
        false_alarm_low="low",
        false_alarm_high="high",
    )
    scores = cases.join(controls, key, "left", nulls_equal=True).with_columns(
        pl.col("n_control_pathways", "n_controls").fill_null(0)
    )
    found = discrimination(con, SQL.frame(con, "targets/contrast", **results), min_pathways)
    return scores.with_columns(
        pl.when(whole).then(pl.lit(value)).alias(name) for name, value in found.items()
    )
