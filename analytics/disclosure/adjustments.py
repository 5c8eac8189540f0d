"""Further care for the views in which an exact or small count could hide inside another figure."""

import polars as pl

RECALL_FLOORS = 4
BASELINE_EDGES = 10
SCORES = r"(^|_)(aps|auroc|accuracy|precision|recall|recall_at_\d+|f1)$"


def recall_of_rounded(rows: pl.DataFrame, floor: int) -> pl.DataFrame:
    """A recall of 0.4286 gives away 3 of 7. In a small group the rounding would swamp it: 5 of 9 is not 1."""
    large = pl.col("n_pathways") >= RECALL_FLOORS * floor
    return rows.with_columns(recall=pl.when(large).then(pl.col("n_correct") / pl.col("n_pathways")))


def blur_counting(rows: pl.DataFrame, floor: int) -> pl.DataFrame:
    """Where edges weigh as many pathways as hold them, E is a ratio of exact counts."""
    blurred = pl.when(pl.col("n_edges") >= BASELINE_EDGES).then(pl.col("e").round(2))
    counted = pl.col("baseline").is_in(["count", "pmi"])
    return rows.with_columns(e=pl.when(counted).then(blurred).otherwise("e"))


def enough_cases(rows: pl.DataFrame, floor: int) -> pl.DataFrame:
    """A module that was hardly ever active has its effect from a document or two."""
    effects = pl.col("mean_tvd", "delta_f1", "delta_f1_off")
    return rows.with_columns(pl.when(pl.col("n_cases") >= floor).then(effects).name.keep())


def enough_scored(rows: pl.DataFrame, floor: int) -> pl.DataFrame:
    """Exact counts stand among the scores, so metrics too are allowed by name. A split of unknown size is too small."""
    size = pl.col("value").filter(pl.col("metric") == "n_pathways").min().over("model", "k", "split")
    return rows.filter(size >= floor, pl.col("metric").str.contains(SCORES))
