"""One unit's rows, read from the warehouse: as they are, or through the allow-list."""

from collections.abc import Iterable, Sequence

import polars as pl

from attendb.analytics.disclosure.adjustments import coarse_epochs
from attendb.analytics.disclosure.cohorts import Cohort
from attendb.analytics.disclosure.dominance import Dominated, compared_on_both
from attendb.analytics.disclosure.policy import ALLOWED, ANY, COHORTS, NAMED_IN, OWNERS
from attendb.analytics.disclosure.rules import FEWEST_SCORED, apply_rule
from attendb.analytics.disclosure.wording import OWN_TABLES, reworded, settings
from attendb.analytics.queries import SQL
from attendb.schema.queries import Connection, execute, identifier

Key = tuple[str, str]  # kind, name


def cohorts_of(con: Connection, unit: Key, key: bytes, floor: int) -> list[Cohort]:
    """The people behind the unit's figures."""
    kind, name = unit
    if query := COHORTS[kind]:
        records = SQL.frame(con, query, kind=kind, name=name, fewest_scored=max(floor, FEWEST_SCORED))
    elif kind == "comparison" and (audits := compared_on_both(con, name)):
        a, b = (
            SQL.frame(con, "disclosure/audit_cohort", name=audit).with_columns(part=pl.lit(audit))
            for audit in audits
        )
        both = a.filter(respect="correct").join(b.filter(respect="correct"), "pathway_id", "semi")
        records = (
            pl.concat([a, b])
            .filter(pl.col("respect").is_in(["correct", "tokens", "weights"]))
            .join(both, "pathway_id", "semi")
        )
    else:
        records = SQL.frame(con, "disclosure/effect_cohort", kind=kind, name=name)
    parts = records.sort("respect", "part").partition_by("respect", "part", as_dict=True, include_key=False)
    return [Cohort(str(respect), rows, key) for (respect, _), rows in parts.items()]


def own_table(name: str, rows: Iterable[tuple[str, ...]]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), schema=dict.fromkeys(OWN_TABLES[name][1], pl.String), orient="row")


def shapes(con: Connection, names: Iterable[str]) -> dict[str, pl.DataFrame]:
    """Each view with its columns and no rows."""
    return {name: con.execute(f"SELECT * FROM {identifier(name)} LIMIT 0").pl() for name in names}


def exact_rows(con: Connection, unit: Key, names: Iterable[str]) -> dict[str, pl.DataFrame]:
    """The unit's rows in those of the views `names` that are about its kind, and its settings."""
    kind, name = unit
    tables = {}
    for view in (*names, "results"):
        if (owner := OWNERS[view]) in (kind, ANY):
            condition = (
                f"{identifier(NAMED_IN.get(owner, owner))} = $name"
                if owner == kind
                else "kind = $kind AND name = $name"
            )
            query = f"SELECT * FROM {identifier(view)} WHERE {condition}"
            tables[view] = execute(con, query, {"kind": kind, "name": name}).pl()
    allowed = settings(tables.pop("results")["config"])
    return tables | {"settings": own_table("settings", ((*unit, *pair) for pair in allowed))}


def allowed_rows(con: Connection, unit: Key, compared: Sequence[Key], floor: int) -> dict[str, pl.DataFrame]:
    """What may leave of the unit's rows. They name only tokens that enough pathways hold in it, or in `compared`."""
    audits, effects = (
        [name for kind, name in (unit, *compared) if kind == own] for own in ("audit", "effect")
    )
    exact = exact_rows(con, unit, ALLOWED)
    cleared = SQL.frame(con, "disclosure/cleared_tokens", audits=audits, effects=effects, floor=floor)[
        "token"
    ]
    rules = {view: rule for view, rule in ALLOWED.items() if view in exact}
    if audits:
        dominated = Dominated.of(con, audits, unit[1] if unit[0] == "comparison" else None)
        exact |= {view: dominated.blanked(rule, exact[view]) for view, rule in rules.items()}
    tables = {view: apply_rule(rule, exact[view], floor, cleared) for view, rule in rules.items()}
    if "target_scores" in tables and SQL.run(con, "disclosure/dominated_rates", name=unit[1]).fetchall():
        tables["target_scores"] = tables["target_scores"].clear()
    if "training_epochs" in tables:
        tables["training_epochs"] = coarse_epochs(tables["training_epochs"], exact["model_scores"], floor)
    topics = SQL.run(con, "disclosure/topics", kind=unit[0], name=unit[1]).fetchall()
    cautions = ((*unit, *caution) for caution in reworded(topics))
    return tables | {"cautions": own_table("cautions", cautions), "settings": exact["settings"]}
