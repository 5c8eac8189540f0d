"""Ledgers of the first format, which hashed all of a pathway's data together with its id.

Such a hash says nothing under another id. It becomes ordinary rows as soon as that pathway's data is at hand.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import polars as pl

from attendb.analytics.disclosure.cohorts import SPELL, Cohort, Series, keyed
from attendb.analytics.disclosure.figures import Key
from attendb.analytics.disclosure.policy import ALLOWED
from attendb.analytics.disclosure.rules import apply_rule
from attendb.analytics.queries import SQL
from attendb.schema.queries import Connection

WHOLE = -1  # the `copy` of a row whose `record` is such a hash
_RESPECTS = {
    "audit": {"inputs": "cohort", "correct_inputs": "correct", "weights": "weights"},
    "ablation": {"inputs": "scored"},
    "model": {"inputs": "dataset"},
}


def series(kind: str, spells: pl.DataFrame, count: int, floor: int) -> Iterator[tuple[str, Series]]:
    """One unit's entry, by respect. Only its latest floor was kept."""
    for old, respect in _RESPECTS[kind].items():
        rows = spells.filter(respect=old).with_columns(record="content", copy=pl.lit(WHOLE, pl.Int64))
        found = Series(rows.select(*SPELL))
        sizes = [len(found.cohort(number)) for number in range(count)]
        if len(rows):
            yield respect, replace(found, floors=[floor] * count, sizes=sizes)


def resolved(series: Series, cohort: Cohort) -> Series:
    """The series with the records of `cohort` in place of the hashes that they explain."""
    if WHOLE not in series.spells["copy"]:
        return series
    records, known = cohort.records.hstack(cohort.rows), []
    for contents in (pl.col("content"), pl.col("content").unique()):  # ablations hashed equal documents once
        whole = (pl.col("pathway_id") + "\0" + contents.sort().str.join(" ")).over("pathway_id")
        known.append(cohort.rows.with_columns(whole=keyed(records.select(whole).to_series(), cohort.key)))
    hashes = series.spells.filter(copy=WHOLE).select("since", "until", whole="record")
    explained = hashes.join(pl.concat(known).unique(), "whole")
    rest = series.spells.filter(~pl.col("record").is_in(explained["whole"].implode()))
    return replace(series, spells=pl.concat([rest, explained.select(*SPELL)]))


def fit_to_show(
    con: Connection, unit: Key, tables: Mapping[str, pl.DataFrame], floor: int
) -> dict[str, pl.DataFrame]:
    """A unit's stored figures as they may stand in for held ones: with coarser scores, or not at all."""
    audits = {unit[1]} if unit[0] == "audit" else set()
    if "comparison_summary" in tables:
        audits.update(*tables["comparison_summary"].select("audit_a", "audit_b").rows())
    if audits.intersection(SQL.frame(con, "disclosure/unsound_audits")["audit"]):
        return {}
    shown = dict(tables)
    for name, rows in tables.items():
        if name in ("model_scores", "training_epochs"):  # the splits' sizes were not kept
            shown[name] = rows.with_columns(pl.col("value").round(1))
        elif name in ALLOWED and ALLOWED[name].scores:
            rule = replace(
                ALLOWED[name], scores=" ".join(x for x in ALLOWED[name].scores.split() if x in rows)
            )
            shown[name] = apply_rule(rule, rows, floor, pl.Series(dtype=pl.String))
    return shown
