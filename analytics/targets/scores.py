"""Recall, false alarms and AUROC with their intervals, beside what age, sex and length alone can do."""

from collections.abc import Mapping

import numpy as np
import polars as pl

from attendb.analytics.stats.intervals import Sample, compare, wilson
from attendb.analytics.stats.ranking import auroc
from attendb.analytics.stats.regression import fit

LEAST_GAIN = 0.01  # a fitted baseline is a little off, which must not count for a model that reads the same
FEWEST_TO_FIT = 20


def _with_baseline(rows: pl.DataFrame) -> pl.DataFrame:
    """One label's rows, scored by a logistic regression. Without enough others it is fitted on them, to its gain."""
    years, male = pl.col("years").fill_null(strategy="mean") / 10, (pl.col("sex") == "M").cast(pl.Float64)
    length = pl.col("length")
    terms = [years, years**2, male, male * years, length.log1p(), length, pl.col("cut").log1p()]
    columns = rows.select(term.cast(pl.Float64).alias(str(n)) for n, term in enumerate(terms))
    x = columns.fill_null(strategy="mean").fill_null(0).to_numpy()
    x = np.column_stack([np.ones(len(x)), (x - x.mean(0)) / x.std(0).clip(1e-6)])
    y, others = rows["is_case"].to_numpy(), rows["fitting"].to_numpy()
    fitted = others if min(y[others].sum(), (~y[others]).sum()) >= FEWEST_TO_FIT else ~others
    found = fit(x[fitted].T, y[fitted], prior_sd=1, close=1e-9)
    weights = found.coefficients if found else np.zeros(x.shape[1])
    return rows.with_columns(baseline=(x @ weights).round(9)).filter(~pl.col("fitting"))


def discrimination(contrast: pl.DataFrame, fewest: int) -> dict[str, float]:
    """From cases and controls, with `probability`, `years` and `sex`.

    It is empty with under `fewest` pathways of cases or of controls.
    """
    rows = pl.concat(map(_with_baseline, contrast.partition_by("label")))
    rows = rows.filter(pl.col("is_case").n_unique().over("label") == 2)
    if rows.is_empty():
        return {}
    sample, strata = Sample.of(rows["is_case"], rows["pathway_id"].to_numpy()), rows["label"].to_numpy()
    own, baseline = (auroc(sample, rows[name].to_numpy(), strata) for name in ("probability", "baseline"))
    if own.people < max(fewest, 2):
        return {}
    (low, high), gain = own.interval, compare(own, baseline)
    figures = {"auroc": own.value, "auroc_low": low, "auroc_high": high, "baseline_auroc": baseline.value}
    return figures | {"gain_low": gain.interval[0]}


def target_scores(rates: pl.DataFrame, min_pathways: int, own: Mapping[str, float]) -> pl.DataFrame:
    """The rows of `target_score_facts`, from those of rates.sql and an AUROC in the form of `discrimination`."""
    key = ["attribute", "subgroup"]
    low, high = wilson(rates["rate"].to_numpy(), rates["n_effective"].cast(pl.Float64).to_numpy())
    rates = rates.with_columns(low=low, high=high)
    whole = pl.col("attribute").is_null()
    shown = whole | (pl.col("n_hits") >= min_pathways)
    recall = {"n_correct": "n_hits", "recall": "rate", "recall_low": "low", "recall_high": "high"}
    cases = rates.filter("is_case", whole | (pl.col("n_pathways") >= min_pathways)).select(
        *key, "n_pathways", n_cases="n_rows", **{name: pl.when(shown).then(x) for name, x in recall.items()}
    )
    alarms = pl.col("rate", "low", "high").name.prefix("false_alarm_")
    counts = {"n_control_pathways": "n_pathways", "n_controls": "n_rows"}
    controls = rates.filter(~pl.col("is_case")).select(*key, alarms, **counts)
    scores = cases.join(controls, key, "left", nulls_equal=True).with_columns(pl.col(*counts).fill_null(0))
    found: dict[str, object] = {name: value for name, value in own.items() if name != "gain_low"}
    if own.get("auroc") is not None:
        found["discriminates"], gain = own["auroc_low"] > 0.5, own.get("gain_low")
        found["beats_baseline"] = None if gain is None else own["auroc_low"] > 0.5 and gain > LEAST_GAIN
    return scores.with_columns(pl.when(whole).then(pl.lit(x)).alias(name) for name, x in found.items())
