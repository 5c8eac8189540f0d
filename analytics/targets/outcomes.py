"""What a review board asks of an outcome model: each score with its interval, overall and by group.

A patient may have many labels, so intervals come from redrawing patients. A redraw is a row of weights, and each score
is computed for many rows at once, which scikit-learn and SQL cannot do.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.special import expit, logit

from attendb.analytics.targets.scores import Z, wilson

Array = NDArray[Any]
RESAMPLES = 200
CELLS = 2_000_000  # of weights in memory at a time
BASELINES = ("age_sex", "code_counts")
FEWEST = 5
"""Patients with the outcome and without, under which there are only counts."""
RISK_GROUPS, FEWEST_IN_A_RISK_GROUP = 10, (100, 10, 10)  # as _SIZES

_SHARES = {"auroc", "average_precision", "sensitivity", "specificity", "ppv", "prevalence"}
_SIZES = ("n_pathways", "n_case_pathways", "n_control_pathways")
_FIGURE = {"metric": pl.String, "value": pl.Float64, "low": pl.Float64, "high": pl.Float64}


def _ranking(y: Array, p: Array, w: Array) -> dict[str, Array]:
    order = np.argsort(-p, kind="stable")
    ties = np.flatnonzero(np.diff(p[order], prepend=np.inf))
    cases, controls = (np.add.reduceat(w[:, order] * own[order], ties, axis=1) for own in (y, ~y))
    found, alarms = cases.cumsum(1), controls.cumsum(1)
    return {
        "auroc": (controls * (found - cases / 2)).sum(1) / (found[:, -1] * alarms[:, -1]),
        "average_precision": (cases * found / (found + alarms).clip(1)).sum(1) / found[:, -1],
        "brier": w @ (p - y) ** 2 / w.sum(1),
    }


def _calibration(y: Array, p: Array, w: Array) -> dict[str, Array]:
    """The slope of a logistic regression on the logit, and the intercept of one whose slope is fixed at 1."""
    x = logit(p.clip(1e-7, 1 - 1e-7))
    centred, mean = x - x.mean(), logit(y.mean())

    def fit(design: Array, offset: Array | float, start: list[float]) -> Array:
        """Newton's steps, from where those of the first row of weights end. NaN if they do not settle."""
        products = (design[:, :, None] * design[:, None]).reshape(len(x), -1)
        beta, size = np.array([start]), len(start)
        for weights in (np.ones((1, len(x))), w):
            for _ in range(50):
                fitted = expit(beta @ design.T + offset)
                curvature = ((weights * fitted * (1 - fitted)) @ products).reshape(-1, size, size)
                step = (np.linalg.pinv(curvature, 1e-15) @ ((weights * (y - fitted)) @ design)[..., None])[
                    ..., 0
                ]
                beta = beta + step / (np.abs(step) @ np.abs(design).max(0) / 8).clip(1)[:, None]
                if (settled := np.abs(step).max(1) < 1e-7).all():
                    break
        return np.where(settled, beta[:, -1], np.nan)

    figures = {"calibration_intercept": fit(np.ones((len(x), 1)), x, [mean - x.mean()])}
    if x[y].min() < x[~y].max() and x[~y].min() < x[y].max():  # else no slope is steep enough
        figures["calibration_slope"] = fit(np.column_stack([np.ones(len(x)), centred]), 0, [mean, 0])
    return figures


def _all_scores(rows: pl.DataFrame, threshold: float, w: Array) -> dict[str, Array]:
    y, p = rows["label"].to_numpy(), rows["probability"].to_numpy().astype(float)
    total, cases, alarm = w.sum(1), w @ y, p >= threshold
    hits, false_alarms = w @ (alarm & y), w @ (alarm & ~y)
    scores = _ranking(y, p, w) | _calibration(y, p, w)
    scores |= {
        "prevalence": cases / total,
        "sensitivity": hits / cases,
        "specificity": 1 - false_alarms / (total - cases),
        "ppv": hits / (hits + false_alarms),
        "net_benefit": (hits - false_alarms * threshold / (1 - threshold)) / total,
        "treat_all_net_benefit": (cases - (total - cases) * threshold / (1 - threshold)) / total,
    }
    for name in (name for name in BASELINES if name in rows):
        scores |= {f"{name}_{metric}": x for metric, x in _ranking(y, rows[name].to_numpy(), w).items()}
        scores[f"{name}_auroc_gain"] = scores["auroc"] - scores[f"{name}_auroc"]
    return scores


def _curve(rows: pl.DataFrame, w: Array) -> dict[str, Array]:
    means = {"prevalence": "label", "mean_probability": "probability"}
    return {name: w @ rows[column].to_numpy().astype(float) / w.sum(1) for name, column in means.items()}


def _sizes(rows: pl.DataFrame) -> dict[str, int]:
    parts = (rows, rows.filter("label"), rows.filter(~pl.col("label")))
    return {name: part["pathway_id"].n_unique() for name, part in zip(_SIZES, parts, strict=True)}


def _dominated(rows: pl.DataFrame) -> bool:
    """Whether one patient has half of the true labels or of the false ones, so that scores would be their own."""
    return bool(
        rows.select((2 * pl.len().over("label", "pathway_id") >= pl.len().over("label")).any()).item()
    )


def _with_intervals(
    rows: pl.DataFrame, score: Callable[[Array], dict[str, Array]], seed: int
) -> pl.DataFrame:
    """A share gets Wilson's interval, at the size that its variance over the redraws implies. The rest are normal."""
    everyone, cases, controls = _sizes(rows).values()
    if min(cases, controls) < FEWEST:
        return pl.DataFrame(schema=_FIGURE)
    patient, rng = rows["pathway_id"].rank("dense").to_numpy() - 1, np.random.default_rng(seed)
    blocks = np.array_split(np.arange(RESAMPLES), min(RESAMPLES, 1 + RESAMPLES * len(rows) // CELLS))
    chances = np.full(everyone, 1 / everyone)
    with np.errstate(all="ignore"):
        found = score(np.ones((1, len(rows))))
        redrawn = [
            score(rng.multinomial(everyone, chances, len(block))[:, patient].astype(float))
            for block in blocks
        ]
    fewest = {"sensitivity": cases, "specificity": controls, "prevalence": everyone}
    if "ppv" in found:
        fewest["ppv"] = max(round(cases * found["sensitivity"][0]), 1)
    figures = []
    for metric, (value,) in found.items():
        draws = np.concatenate([block[metric] for block in redrawn])
        if np.isfinite(value) and np.isfinite(draws).sum() > 1:
            share = metric.removeprefix("age_sex_").removeprefix("code_counts_") in _SHARES
            people = fewest.get(metric, min(cases, controls))
            figures.append((metric, value, np.var(draws[np.isfinite(draws)], ddof=1), share, people))
    value, variance, size = pl.col("value"), pl.col("variance"), pl.col("size")
    # Where all redraws agree, as at a sensitivity of 1, the number of patients must stand in.
    effective = pl.when(variance > 1e-12).then(value * (1 - value) / variance).otherwise(size)
    least = pl.when(pl.col("metric").str.ends_with("brier")).then(0.0)
    normal = ((value - Z * variance.sqrt()).clip(least), value + Z * variance.sqrt())
    ends = (
        pl.when("share").then(a).otherwise(b) for a, b in zip(wilson(value, effective), normal, strict=True)
    )
    table = pl.DataFrame(figures, ["metric", "value", "variance", "share", "size"], orient="row")
    return table.select("metric", "value", **dict(zip(("low", "high"), ends, strict=True)))


def _risk_groups(rows: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """Tenths by probability, the lowest first. One with too few patients, or of either label, is joined to the next."""
    tenth = (pl.col("probability").rank("min") - 1).cast(pl.Int64) * RISK_GROUPS // pl.len()
    rows, start = rows.with_columns(tenth=tenth), 0
    for stop in range(1, RISK_GROUPS + 1):
        own, rest = (
            rows.filter(pl.col("tenth").is_between(start, stop, "left")),
            rows.filter(pl.col("tenth") >= stop),
        )
        sizes = np.array([list(_sizes(part).values()) for part in (own, rest)])
        if rest.is_empty() or (sizes >= FEWEST_IN_A_RISK_GROUP).all():
            yield own
            start = stop
        if rest.is_empty():
            return


def _groups(
    rows: pl.DataFrame, groups: pl.DataFrame, bands: pl.DataFrame
) -> Iterator[tuple[str, str, pl.DataFrame]]:
    years = pl.col("age_days") / 365.25
    band = pl.coalesce(
        pl.when(years.is_between(a, b, "left")).then(pl.lit(name)) for name, a, b in bands.rows()
    )
    named = [
        rows.with_columns(attribute=pl.lit(name), subgroup=x) for name, x in (("sex", "sex"), ("age", band))
    ]
    members = pl.concat([*named, rows.join(groups, "pathway_id", maintain_order="left")])
    members = members.filter(pl.col("subgroup").count().over("attribute") > 0)
    for (attribute, subgroup), own in members.group_by("attribute", pl.col("subgroup").fill_null("unknown")):
        yield attribute, subgroup, own


def outcome_scores(
    rows: pl.DataFrame, groups: pl.DataFrame, bands: pl.DataFrame, threshold: float, seed: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The rows of `score_facts` and of `group_score_facts`.

    `rows` has split, pathway_id, label, probability, age_days, sex and any of BASELINES. `groups` has pathway_id,
    attribute and subgroup.
    """
    whole, by_group = [pl.DataFrame(schema=_FIGURE | {"split": pl.String})], []
    for (split,), own in rows.group_by("split"):
        facts = _sizes(own) | {
            "n_labels": len(own),
            "n_true_labels": own["label"].sum(),
            "threshold": threshold,
        }
        figures = _with_intervals(own, partial(_all_scores, own, threshold), seed)
        counts = pl.DataFrame({"metric": list(facts), "value": list(map(float, facts.values()))})
        whole.append(pl.concat([figures, counts], how="diagonal").with_columns(split=pl.lit(split)))
        parts = [
            (a, b, part, partial(_all_scores, part, threshold)) for a, b, part in _groups(own, groups, bands)
        ]
        parts += [
            ("predicted risk", f"{n:02}", part, partial(_curve, part))
            for n, part in enumerate(_risk_groups(own), 1)
        ]
        for attribute, subgroup, part, score in parts:
            if _dominated(part):
                continue
            keys = {"split": split, "attribute": attribute, "subgroup": subgroup, **_sizes(part)}
            figures = _with_intervals(part, score, seed)
            by_group.append(figures.with_columns(**{name: pl.lit(key) for name, key in keys.items()}))
    return pl.concat(whole), pl.concat(by_group) if by_group else pl.DataFrame()
