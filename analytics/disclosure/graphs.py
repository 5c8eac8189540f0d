"""A unit's attention graphs: the cohorts that the ledger guards, and the rows that pass the pathway filter."""

from collections.abc import Iterator

import polars as pl

from attendb.analytics.disclosure import Key
from attendb.analytics.disclosure.cohorts import Cohort
from attendb.analytics.disclosure.policy import ALLOWED, Frames
from attendb.analytics.disclosure.rules import TOKENS, Filtered
from attendb.analytics.medians import summarise_pairs
from attendb.analytics.queries import SQL
from attendb.schema.queries import Connection, execute, scalar

_COMPARED = """
    SELECT [audit_a, audit_b], on_both FROM comparison_facts JOIN results USING (result_id)
    WHERE kind = ? AND name = ?"""
_SEQUENCES = """
    SELECT max(result_id) FROM results WHERE kind = 'audit' AND name = $audit AND stage IN ('inference', 'import')"""


def _audits(con: Connection, unit: Key) -> tuple[list[str], bool]:
    """The audits behind a unit, and whether it weighed their edges anew on the pathways that both have."""
    return con.execute(_COMPARED, unit).fetchone() or ([unit[1]] if unit[0] == "audit" else [], False)


def cohorts_of(con: Connection, unit: Key, key: bytes) -> list[Cohort]:
    audits, on_both = _audits(con, unit)
    if unit[0] != "audit" and not on_both:  # it shows no more than its audits did
        return []
    sides = [SQL.frame(con, "disclosure/audit_cohort", name=audit) for audit in audits]
    if on_both:
        first, second = (side.filter(respect="correct")["pathway_id"].implode() for side in sides)
        shared = pl.col("pathway_id").is_in(first) & pl.col("pathway_id").is_in(second)
        sides = [side.filter(shared, pl.col("respect") != "cohort") for side in sides]
    else:
        groups = SQL.frame(con, "disclosure/people_audit", name=unit[1])
        sides.append(groups.with_columns(respect=pl.lit(f"groups of {unit[1]}")))
    return [
        Cohort(str(respect), rows, key)
        for side in sides
        for (respect,), rows in side.sort("respect").group_by("respect", maintain_order=True)
    ]


def _dominated(con: Connection, unit: Key) -> Iterator[tuple[str, pl.DataFrame]]:
    """For each side, the medians that one pathway could decide: five hold the pair, but its weight is one's own."""
    audits, on_both = _audits(con, unit)
    sequences = [scalar(con, _SEQUENCES, audit=audit) for audit in audits]
    for side, audit, own, other in zip("ab", audits, sequences, sequences[::-1], strict=False):
        triplets, graph = SQL.text("audit_triplets"), "FROM global_attention WHERE audit = $audit"
        if on_both:
            triplets = SQL.text("shared_triplets", own="audit_triplets")
            graph = f"""SELECT source, target, weight_{side} AS weight, n_pathways_{side} AS n_pathways
                FROM comparison_edges WHERE comparison = $name AND weight IS NOT NULL"""
        summarise_pairs(con, "pair_shares", triplets, {"sequences": own, "other": other}, min_pathways=1)
        query = f"WITH graph AS ({graph}) FROM (\n{SQL.text('disclosure/dominated')}\n)"
        yield side, execute(con, query, {"audit": audit, "name": unit[1]}).pl()


def filtered_rows(con: Connection, unit: Key, exact: Frames, floor: int) -> dict[str, pl.DataFrame]:
    """What leaves of the unit's `exact` rows in the views that get no noise."""
    rules = {view: rule for view in exact if isinstance(rule := ALLOWED.get(view), Filtered)}
    for side, dominated in _dominated(con, unit):
        exact = {view: rule.blanked(exact[view], dominated, side) for view, rule in rules.items()}
    # Imported gradients may lack a token of G, so both views are read.
    passed = [
        rules[view].held(exact[view], floor)[name]
        for view in rules.keys() & {"token_importance", "global_attention", "comparison_edges"}
        for name in rules[view].own(exact[view], TOKENS)
    ]
    cleared = pl.concat([pl.Series(dtype=pl.String), *passed]).unique()
    return {view: rule.released(exact[view], floor, cleared) for view, rule in rules.items()}
