"""Deciding, unit by unit, whether new figures may leave, earlier ones must stand, or nothing can be shown."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import polars as pl

from attendb.analytics.disclosure.cohorts import hashed
from attendb.analytics.disclosure.derived import Tables, derive, history
from attendb.analytics.disclosure.figures import allowed_rows, exact_rows, own_table, shapes
from attendb.analytics.disclosure.ledger import Figures, Key, Ledger, open_ledger
from attendb.analytics.disclosure.policy import ALLOWED, DERIVED, HISTORY
from attendb.analytics.disclosure.rules import apply_rule
from attendb.analytics.disclosure.wording import OWN_TABLES
from attendb.analytics.queries import SQL
from attendb.errors import InputError
from attendb.schema.catalog import views, views_are_current
from attendb.schema.migration import stored_revision
from attendb.schema.queries import Connection
from attendb.schema.warehouse import Warehouse

WITH_COHORT = ("audit", "ablation", "model")


@dataclass(frozen=True)
class Disclosure:
    """All that may leave a warehouse. Every allowed table is there, if only with its columns."""

    tables: Tables
    floor: int
    ledger_id: str


@cache
def policy_digest() -> str:
    """Changes with the allow-list, the code that applies it and the views, so that stored figures are redone."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
    return hashlib.sha256(b"".join(sources) + repr(views()).encode()).hexdigest()


def disclose(
    warehouse: Warehouse, units: Mapping[Key, Sequence[Key]], floor: int, keep_versions: int
) -> Disclosure:
    """The tables of `units`, each of which follows those that it needs. The ledger records them as disclosed."""
    _require_views(warehouse)  # before a ledger is made beside what may be no warehouse
    with open_ledger(warehouse) as ledger, warehouse.read() as con:
        officer = _Officer(con, ledger, floor, keep_versions, held={})
        shown = [
            officer.clear(unit, [name for kind, name in needs if kind == "audit"])
            for unit, needs in units.items()
        ]
        empty = {
            name: apply_rule(ALLOWED[name], rows, floor, pl.Series(dtype=pl.String))
            for name, rows in shapes(con, ALLOWED).items()
        }
    shown.append({"held_back": own_table("held_back", ((*unit, *why) for unit, why in officer.held.items()))})
    return Disclosure(_joined(empty | history(empty, None, keep_versions), shown), floor, ledger.id)


def undisclosed(warehouse: Warehouse, units: Iterable[Key]) -> Disclosure:
    """The same tables, exact and unfiltered, for pages that stay with the warehouse. The ledger is not told."""
    _require_views(warehouse)
    names = (*ALLOWED, *HISTORY, "cautions")
    with warehouse.read() as con:
        return Disclosure(
            _joined(shapes(con, names), [exact_rows(con, unit, names) for unit in units]), 1, ""
        )


def _require_views(warehouse: Warehouse) -> None:
    with warehouse.read() as con:
        stored_revision(con, warehouse.path)
        if not views_are_current(con):
            raise InputError(f"{warehouse.path} is from an older attendb. Run `attendb migrate` on it.")


def _joined(empty: Tables, shown: Sequence[Tables]) -> Tables:
    """Figures from the ledger may be older than the allow-list, so `empty` has the last word on columns."""
    tables = {}
    for name, shape in {**{name: own_table(name, []) for name in OWN_TABLES}, **empty}.items():
        parts = [own[name] for own in shown if name in own]
        tables[name] = pl.concat([shape, *parts], how="diagonal_relaxed").select(shape.columns)
    return dict(sorted((tables | derive(DERIVED, {"audit_tokens": tables["audit_tokens"]})).items()))


@dataclass(frozen=True)
class _Officer:
    con: Connection
    ledger: Ledger
    floor: int
    keep_versions: int
    held: dict[Key, tuple[str, str]]
    """What is shown of each unit whose new figures are not, and why."""

    def clear(self, unit: Key, compared: Sequence[str]) -> Tables:
        kind, name = unit
        [(stamp, outdated, min_pathways)] = SQL.run(
            self.con, "disclosure/state", kind=kind, name=name
        ).fetchall()
        if stamp is None:
            return self._hold(unit, None, "It has no result yet.")
        if min_pathways is not None and min_pathways < self.floor:
            return self._hold(
                unit, None, f"Its min_pathways, {min_pathways}, is under the floor of {self.floor}."
            )
        earlier = self.ledger.figures(unit)
        if earlier and earlier.floor < self.floor:
            earlier = None
        # Once people are erased from an outdated result, nobody can tell which cohort its figures came from.
        if outdated:
            return self._hold(unit, earlier, "Its inputs have changed, and no run has brought it up to date.")
        if waiting := [audit for audit in compared if ("audit", audit) in self.held]:
            return self._hold(unit, earlier, f"It compares the audit `{waiting[0]}`, which is held back.")
        stamp = f"{stamp} {self.floor} {policy_digest()}"
        if earlier and earlier.stamp == stamp:
            return earlier.tables
        if kind in WITH_COHORT and not self._admit_cohort(unit):
            reason = (
                f"Its cohort differs from one that was disclosed by fewer than {self.floor} pathways, so its new "
                "figures are held back until more differ."
            )
            return self._hold(unit, earlier, reason)
        tables = allowed_rows(self.con, unit, [name] if kind == "audit" else compared, self.floor)
        if kind == "audit":
            tables |= history(tables, earlier.tables if earlier else None, self.keep_versions)
        self.ledger.record_figures(unit, Figures(stamp, self.floor, tables))
        return tables

    def _hold(self, unit: Key, earlier: Figures | None, reason: str) -> Tables:
        self.held[unit] = ("earlier figures" if earlier else "nothing", reason)
        return earlier.tables if earlier else {}

    def _admit_cohort(self, unit: Key) -> bool:
        cohort = hashed(SQL.frame(self.con, f"disclosure/{unit[0]}_cohort", name=unit[1]), self.ledger.key)
        disclosed = self.ledger.cohorts(unit)
        finding = disclosed.judge(cohort, self.floor)
        if finding == "new":
            self.ledger.record_cohorts(unit, disclosed.adding(cohort))
        return finding != "too close"
