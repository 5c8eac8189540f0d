"""What may leave of an effect graph, and of a comparison of two."""

from collections.abc import Callable

import polars as pl

from attendb.analytics.disclosure.rules import FEW_EDGES, Rule


def _rounded(columns: str) -> Callable[[pl.DataFrame, int], pl.DataFrame]:
    return lambda rows, floor: rows.with_columns(pl.col(columns.split()).round(1) + 0.0)


def _enough_pairs(rows: pl.DataFrame, floor: int) -> pl.DataFrame:
    """Over a few pairs, a score tells how those rank, although they may be too rare to leave."""
    rest = pl.col("n_pairs") - pl.col("n_confirmed")
    return rows.with_columns(
        pl.when(pl.min_horizontal("n_confirmed", rest) >= FEW_EDGES)
        .then(pl.col("auroc", "e").round(2))
        .name.keep(),
        direction=pl.when(pl.col("n_one_way") >= FEW_EDGES).then(pl.col("direction").round(2)),
    )


_EFFECTS = "model_effect data_effect data_low data_high"
_COMPARED = "effect_a effect_b difference"
_FLOORS = (
    "Effects are rounded to 0.1. A link leaves only if the floor holds for those who had the target and those who did "
    "not, with the source and without"
)

RULES = {
    "analyses": Rule(
        "analysis model dataset input scale min_pathways n_links n_learned n_reversed n_unsupported n_unclear n_missed",
        people="n_landmarks n_skipped",
        support="n_pathways",
        note="The counts of links include those that are too rare to leave.",
    ),
    "links": Rule(
        f"analysis source_label target_label {_EFFECTS} finding shortcut n_confirming",
        support="n_pathways n_smallest",
        tokens="source target reference",
        adjust=_rounded(_EFFECTS),
        note=f"{_FLOORS}.",
    ),
    "link_subgroups": Rule(
        "analysis attribute subgroup model_effect",
        support="n_pathways n_smallest",
        tokens="source target",
        adjust=_rounded("model_effect"),
        note=f"{_FLOORS}, in the subgroup and among everyone else.",
    ),
    "link_scores": Rule(
        "analysis expert measure n_pairs n_confirmed n_one_way auroc direction e",
        adjust=_enough_pairs,
        note=f"Scores have two decimals, and are NULL under {FEW_EDGES} pairs.",
    ),
}

COMPARED = {
    "link_comparisons": Rule(
        f"comparison analysis_a analysis_b on_both {_COMPARED} finding_a finding_b",
        support="n_pathways_a n_pathways_b n_smallest",
        tokens="source target",
        adjust=_rounded(_COMPARED),
        note=f"{_FLOORS}, in both graphs.",
    )
}
