"""The count of pathways left after each filter, and the message for the filter that leaves none."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.errors import InputError
from attendb.etl.runs import Draft

_NO_SPLITS = "No splits are given, so nothing says whom the model was trained on. Its scores may be too high."


@dataclass(frozen=True)
class Filter:
    name: str
    n_pathways: int = 0
    cure: str = ""
    """What to change if it leaves nobody."""


def counted(rows: pl.DataFrame, filters: Sequence[Filter], sample: int | None) -> list[Filter]:
    """`rows` has pathway_id, and how many of the filters after the first each row `passed`."""
    reached = rows.group_by("pathway_id").agg(pl.max("passed"))["passed"]
    found = [replace(each, n_pathways=int((reached >= step).sum())) for step, each in enumerate(filters)]
    return [*found, Filter("in the sample", min(found[-1].n_pathways, sample))] if sample else found


def passed(split: str, has_target: pl.Expr) -> pl.Expr:
    """That column, where the filters are the split and the target."""
    return (
        pl.when((pl.col("split") == split) | (split == "all"))
        .then(1 + has_target)
        .otherwise(0)
        .alias("passed")
    )


def attrition_rows(filters: Sequence[Filter], first_step: int = 0) -> pl.DataFrame:
    rows = [(step, each.name, each.n_pathways) for step, each in enumerate(filters, first_step)]
    return pl.DataFrame(rows, ["step", "filter", "n_pathways"], orient="row")


def emptied(filters: Sequence[Filter], before: int = 0) -> str | None:
    """A sentence on the first filter that left no pathway, if one did."""
    for kept in filters:
        if kept.n_pathways == 0:
            left = f"left none of {before:,} pathways"
            return f'The cohort is empty: the filter "{kept.name}" {left}. {kept.cure}'
        before = kept.n_pathways
    return None


def refuse_empty(key: str, filters: Sequence[Filter]) -> None:
    if message := emptied(filters):
        raise InputError(f"{key}: {message}")


def caution_unless_held_out(draft: Draft, scored: pl.DataFrame) -> None:
    if "all" in scored["split"]:
        draft.caution(Topic.NOT_HELD_OUT, _NO_SPLITS)


def split_filter(draft: Draft, split: str, known: bool) -> Filter:
    """The filter of an analysis's `split`. It cautions unless that is `known` to have been held out."""
    if not known:
        draft.caution(Topic.NOT_HELD_OUT, _NO_SPLITS)
    elif split != "test":
        cause = f'With split = "{split}", the cohort may hold patients who were not held out.'
        draft.caution(Topic.NOT_HELD_OUT, cause)
    name = f"in the split `{split}`" if known or split != "test" else "in any split, since none is known"
    return Filter(name, cure='Set split = "all", or give the dataset that split.')
