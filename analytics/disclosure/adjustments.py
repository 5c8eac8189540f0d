"""Further care for the views in which an exact or small count could hide inside another figure."""

import polars as pl

from attendb.analytics.disclosure.rules import FEW_EDGES, FEWEST_SCORED, coarse, plain

SCORES = r"(^|_)(aps|auroc|accuracy|precision|recall|recall_at_\d+|f1)$"


def cautious_rates(rows: pl.DataFrame, floor: int) -> pl.DataFrame:
    """As coarse as any score, but never to the model's credit: 37 of 38 is not all. Intervals only widen."""
    cases, controls = pl.col("n_pathways"), pl.col("n_control_pathways")
    fewer = pl.min_horizontal(cases, controls)
    ways = {
        "recall": (cases, -1),
        "false_alarm_rate": (controls, 1),
        "auroc": (fewer, 0),
        "baseline_auroc": (fewer, 0),
    }
    for name, size in (("recall", cases), ("false_alarm", controls), ("auroc", fewer)):
        ways |= {f"{name}_low": (size, -1), f"{name}_high": (size, 1)}
    if "n_correct" in rows:
        seems_perfect = (pl.col("n_correct") == cases) & (pl.col("recall") < 1)
        rows = rows.with_columns(n_correct=pl.when(~seems_perfect).then("n_correct"))
    return rows.with_columns(
        coarse(pl.col(name), *way).alias(name) for name, way in ways.items() if name in rows
    )


def blur_counting(rows: pl.DataFrame, floor: int) -> pl.DataFrame:
    """Where edges weigh as many pathways as hold them, E is a ratio of exact counts."""
    blurred = pl.when(pl.col("n_asked") >= FEW_EDGES).then(pl.col("e").round(2))
    counted = pl.col("scoring").is_in(["count", "pmi"])
    return rows.with_columns(e=pl.when(counted).then(blurred).otherwise("e"))


def enough_cases(rows: pl.DataFrame, floor: int) -> pl.DataFrame:
    """A module that was hardly ever active has its effect from a document or two."""
    effects = pl.col("mean_tvd", "delta_f1", "delta_f1_off")
    return rows.with_columns(pl.when(pl.col("n_cases") >= floor).then(effects).name.keep())


def enough_scored(rows: pl.DataFrame, floor: int) -> pl.DataFrame:
    """Exact counts stand among the scores, so metrics too are allowed by name. A split of unknown size is too small."""
    size = pl.col("value").filter(pl.col("metric") == "n_pathways").min().over("model", "k", "split")
    rows = rows.with_columns(value=pl.when(size >= floor).then(coarse(pl.col("value"), size)))
    return rows.filter(pl.col("value").is_not_null(), pl.col("metric").str.contains(SCORES))


def coarse_epochs(epochs: pl.DataFrame, exact_scores: pl.DataFrame, floor: int) -> pl.DataFrame:
    """Epochs are scored on the dev split, so they go with a split that is too small, and are rounded as it is."""
    sizes = exact_scores.filter(metric="n_pathways")
    if sizes.is_empty() or (sizes["value"] < max(floor, FEWEST_SCORED)).any():
        return epochs.clear()
    dev = pl.lit(sizes.filter(split="dev")["value"].min() or FEWEST_SCORED)
    score = pl.col("metric").str.contains(SCORES)
    rounded = epochs.with_columns(value=pl.when(score).then(coarse(pl.col("value"), dev)).otherwise("value"))
    return plain(rounded.filter(score | (pl.col("metric") == "loss")))
