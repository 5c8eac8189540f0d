"""What earlier versions of attendb stored in a ledger, in today's form.

The first format hashed all of a pathway's data together with its id. Such a hash says nothing under another id. It
becomes ordinary rows as soon as that pathway's data is at hand.
"""

from collections.abc import Iterator
from dataclasses import replace

import polars as pl

from attendb.analytics.disclosure import Key
from attendb.analytics.disclosure.cohorts import SPELL, Cohort, Series, keyed
from attendb.analytics.disclosure.derived import derive
from attendb.analytics.disclosure.policy import ALLOWED, Frames
from attendb.analytics.disclosure.rules import Noisy
from attendb.analytics.queries import SQL
from attendb.schema.queries import Connection

WHOLE = -1  # the `copy` of a row whose `record` is such a hash
_RESPECTS = {"inputs": "cohort", "correct_inputs": "correct", "weights": "weights"}

_MERGED = {
    "audits": "FROM audits, (SELECT max(version) AS version FROM audit_history)",
    "audit_history": """
        FROM audit_history LEFT JOIN (SELECT DISTINCT version, edges_gained, edges_lost FROM drift) USING (version)""",
    "verdicts": "SELECT *, NULL::DOUBLE AS ratio FROM verdicts",
    "subgraph_edges": """
        SELECT e.*, a.label AS source_label, b.label AS target_label, max(j.lift) AS lift,
            count(*) FILTER (answer <> 'never asked') AS n_asked, count(*) FILTER (answer = 'confirmed') AS n_confirming
        FROM subgraph_edges AS e LEFT JOIN judged_edges AS j USING (source, target)
        LEFT JOIN audit_tokens AS a ON e.source = a.token LEFT JOIN audit_tokens AS b ON e.target = b.token
        GROUP BY ALL""",
    "token_importance": """
        FROM token_importance
        LEFT JOIN audit_tokens USING (audit, token) LEFT JOIN component_tokens USING (audit, token)""",
    "expert_pairs": """
        SELECT * RENAME (source AS lesser, target AS greater), TRUE AS lesser_matched, TRUE AS greater_matched FROM (
            SELECT * RENAME (weight AS expert_weight), 'confirmed' AS answer FROM expert_edges
            UNION ALL BY NAME SELECT *, 0 AS expert_weight, 'unrelated' AS answer FROM unrelated_pairs
        ) NATURAL LEFT JOIN (SELECT * EXCLUDE (expert_weight), reason AS missed FROM missed_edges)""",
    "expert_edges": "FROM expert_edges UNION SELECT audit, expert, target, source, weight FROM expert_edges",
    "evaluation": "FROM evaluation NATURAL LEFT JOIN (SELECT * EXCLUDE (n_edges, e) FROM evaluation_bands)",
    "scoring_evaluation": """
        SELECT *, 'attention' AS scoring, FALSE AS consensus FROM evaluation UNION ALL BY NAME
        SELECT *, 'attention' AS scoring, TRUE AS consensus, rule AS expert FROM consensus_evaluation UNION ALL BY NAME
        SELECT *, baseline AS scoring, FALSE AS consensus, n_edges AS n_asked FROM baseline_evaluation""",
    "scoring_verdicts": """
        SELECT *, lens AS scoring, if(lens = 'attention', lens, 'lens') AS role, FALSE AS consensus FROM lens_ranking
        UNION ALL BY NAME
        SELECT *, 'attention' AS scoring, scoring AS role, TRUE AS consensus, rule AS expert FROM consensus_verdicts
        UNION ALL BY NAME
        SELECT *, baseline AS scoring, 'baseline' AS role, FALSE AS consensus FROM baseline_verdicts""",
}
"""Today's views of an audit, from those of the first format. Columns that it could not have had read as NULL."""


def graphs_of(stored: Frames) -> Frames:
    """Of figures from before scores had noise, those that may be shown again."""
    if "audits" not in stored and "comparison_summary" not in stored:
        return {}
    kept = {view: rows for view, rows in stored.items() if not isinstance(ALLOWED.get(view), Noisy)}
    return kept | derive(_MERGED, stored) if "audit_tokens" in stored else kept


def series(spells: pl.DataFrame, count: int, floor: int) -> Iterator[tuple[str, Series]]:
    """One audit's entry of the first format, by respect. Only its latest floor was kept."""
    for old, respect in _RESPECTS.items():
        rows = spells.filter(respect=old).with_columns(record="content", copy=pl.lit(WHOLE, pl.Int64))
        found = Series(rows.select(*SPELL))
        sizes = [len(found.cohort(number)) for number in range(count)]
        if len(rows):
            yield respect, replace(found, floors=[floor] * count, sizes=sizes)


def resolved(series: Series, cohort: Cohort) -> Series:
    """The series with the records of `cohort` in place of the hashes that they explain."""
    if WHOLE not in series.spells["copy"]:
        return series
    whole = (pl.col("pathway_id") + "\0" + pl.col("content").sort().str.join(" ")).over("pathway_id")
    known = cohort.rows.with_columns(whole=keyed(cohort.records.select(whole).to_series(), cohort.key))
    explained = series.spells.filter(copy=WHOLE).select("since", "until", whole="record").join(known, "whole")
    rest = series.spells.filter(~pl.col("record").is_in(explained["whole"].implode()))
    return replace(series, spells=pl.concat([rest, explained.select(*SPELL)]))


def is_unsound(con: Connection, unit: Key, tables: Frames) -> bool:
    """Whether a unit's stored figures may rest on too few people to stand in for held ones."""
    audits = {unit[1]} if unit[0] == "audit" else set()
    if "comparison_summary" in tables:
        audits.update(*tables["comparison_summary"].select("audit_a", "audit_b").rows())
    return not audits.isdisjoint(SQL.frame(con, "disclosure/unsound_audits")["audit"])
