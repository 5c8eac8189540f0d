"""Deciding, unit by unit, whether new figures may leave, earlier ones must stand, or nothing can be shown."""

import hashlib
import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass, field
from functools import cache

import polars as pl

from attendb.analytics.conclusions.conclude import conclude
from attendb.analytics.conclusions.tables import Tables
from attendb.analytics.disclosure import Key
from attendb.analytics.disclosure.derived import borrowed, derive, history, quoted_once, score_history
from attendb.analytics.disclosure.figures import exact_rows, noisy_rows
from attendb.analytics.disclosure.graphs import cohorts_of, filtered_rows
from attendb.analytics.disclosure.ledger import FILE, Ledger, Mark, open_ledger
from attendb.analytics.disclosure.policy import ALLOWED, HISTORY, KINDS, Frames
from attendb.analytics.disclosure.rules import plain
from attendb.analytics.disclosure.wording import OWN_TABLES, own_table, reworded
from attendb.analytics.queries import SQL
from attendb.errors import AttendbError, InputError
from attendb.schema.catalog import views
from attendb.schema.facts import fact, set_fact
from attendb.schema.queries import Connection, identifier
from attendb.schema.warehouse import Warehouse

NEW_LEDGER = (
    "Or, if no reader can have both the earlier figures and the new ones, run once with --new-ledger."
)
_NO_RESULT = "It has no result yet."
_POLICY = ("disclosure/*.py", "disclosure/*.sql", "*_triplets.sql", "cautions.py", "conclusions/*.py")
_TOPICS = """
    SELECT topic, subject FROM caution_facts JOIN results USING (result_id) WHERE kind = ? AND name = ?"""


@dataclass(frozen=True)
class Disclosure:
    """All that may leave a warehouse. Every allowed table is there, if only with its columns."""

    tables: Frames
    floor: int
    ledger: Mark


@cache
def policy_digest() -> str:
    """Changes with the allow-list, the code that applies it and the views, so that stored figures are redone."""
    files = sorted(path for pattern in _POLICY for path in SQL.folder.glob(pattern))
    return hashlib.sha256(b"".join(path.read_bytes() for path in files) + repr(views()).encode()).hexdigest()


def disclose(
    warehouse: Warehouse,
    units: Mapping[Key, Sequence[Key]],
    floor: int,
    keep_versions: int,
    one_document_per_person: Collection[str] = (),
) -> Disclosure:
    """The tables of `units`, each of which follows those that it needs. The ledger records them as disclosed.

    `one_document_per_person` names the datasets of which the study says so. The warehouse must be migrated.
    """
    for kind, name in units:
        if kind not in KINDS:
            raise AttendbError(f"Nothing was disclosed, since there is no rule for the {kind} `{name}`.")
    with open_ledger(warehouse) as ledger, warehouse.read() as con:
        if (noted := _noted(con)) and not ledger.mark().follows(noted):
            raise InputError(
                f"The ledger {warehouse.folder / FILE} is new, or older than what {warehouse.path} has disclosed, so "
                f"nothing shows that the new figures differ by enough pathways. Restore it from a backup. {NEW_LEDGER}"
            )
        check = _Check(con, ledger, units, floor, keep_versions, one_document_per_person)
        for unit in units:
            check.shown[unit] = check.clear(unit)
        shapes = {x: ALLOWED[x].shape(rows) if x in ALLOWED else plain(rows) for x, rows in _shapes(con)}
        mark = ledger.mark()
    note_ledger(warehouse, mark)
    tables = _joined(shapes, check.shown.values())
    tables |= borrowed(tables) | {"provenance": _with_keyed_hashes(tables["provenance"], ledger.key)}
    return _concluded(tables | quoted_once(tables), floor, mark)


def undisclosed(warehouse: Warehouse, units: Iterable[Key]) -> Disclosure:
    """The same tables, exact and unfiltered, for pages that stay with the warehouse. The ledger is not told."""
    with warehouse.read() as con:
        shown = []
        for unit in units:
            own = exact_rows(con, unit, "cautions", *(view for view in HISTORY if HISTORY[view] == unit[0]))
            shown.append(own if len(own["provenance"]) else _held(unit, {}, _NO_RESULT))
        tables = _joined(dict(_shapes(con)), shown)
    return _concluded(tables, 1, Mark(""))


def _noted(con: Connection) -> Mark | None:
    stored = fact(con, "ledger")
    return Mark(*json.loads(stored)) if stored else None


def note_ledger(warehouse: Warehouse, mark: Mark, *, replace: bool = False) -> None:
    """Keep in the warehouse how far its ledger has come. Only with `replace` does it turn to another ledger."""
    with warehouse.glance() as con:
        noted = _noted(con)
    if mark != noted and (replace or (mark.follows(noted) if noted else mark.cohorts)):
        with warehouse.write() as con:
            set_fact(con, "ledger", json.dumps(astuple(mark)))


def _with_keyed_hashes(provenance: pl.DataFrame, key: bytes) -> pl.DataFrame:
    """With a plain hash, whoever has all of an input but one record could try guesses for it."""

    def keyed(text: str) -> str:
        return hashlib.blake2b(text.encode(), key=key, digest_size=32, person=b"provenance").hexdigest()

    return provenance.with_columns(pl.col("inputs_hash", "weights_hash").map_elements(keyed, pl.String))


def _shapes(con: Connection) -> list[tuple[str, pl.DataFrame]]:
    """Each view with its columns and no rows."""
    return [(name, con.execute(f"FROM {identifier(name)} LIMIT 0").pl()) for name in (*ALLOWED, *HISTORY)]


def _joined(shapes: Frames, shown: Collection[Frames]) -> dict[str, pl.DataFrame]:
    """Figures from the ledger may be older than the allow-list, so `shapes` has the last word on columns."""
    tables = {}
    for name, shape in {**{name: own_table(name, ("", "")) for name in OWN_TABLES}, **shapes}.items():
        parts = [own[name] for own in shown if name in own]
        tables[name] = pl.concat([shape, *parts], how="diagonal_relaxed").select(shape.columns)
    return tables


def _concluded(tables: dict[str, pl.DataFrame], floor: int, mark: Mark) -> Disclosure:
    tables |= derive({"tokens": views()["tokens"].select}, tables)
    tables["conclusions"] = plain(conclude(Tables(tables, floor)))
    return Disclosure(dict(sorted(tables.items())), floor, mark)


def _held(unit: Key, earlier: Frames, reason: str) -> Frames:
    shown = "earlier figures" if earlier else "nothing"
    return {**earlier, "held_back": own_table("held_back", unit, [(shown, reason)])}


@dataclass(frozen=True)
class _Check:
    con: Connection
    ledger: Ledger
    units: Mapping[Key, Sequence[Key]]
    floor: int
    keep_versions: int
    one_document_per_person: Collection[str]
    shown: dict[Key, Frames] = field(default_factory=dict)

    def clear(self, unit: Key) -> Frames:
        compared = self.units[unit] if unit[0] == "comparison" else []
        states = [SQL.frame(self.con, "disclosure/state", unit=[*x]).row(0) for x in (unit, *compared)]
        stamp, outdated, min_pathways, _ = states[0]
        if stamp is None:
            return _held(unit, {}, _NO_RESULT)
        if min_pathways is not None and min_pathways < self.floor:
            return _held(unit, {}, f"Its min_pathways, {min_pathways}, is under the floor of {self.floor}.")
        for dataset in sorted({texts for *_, texts in states} - {None, *self.one_document_per_person}):
            reason = (
                f"Nothing says whose each document of `{dataset}` is, so five documents could be one person. Give "
                "the dataset a `patient_id` column or, if it is so, set one_document_per_person = true."
            )
            return _held(unit, {}, reason)
        stored, earlier = self.ledger.figures(unit, self.floor)
        # Once people are erased from an outdated result, nobody can tell which cohort its figures came from.
        if outdated:
            return _held(unit, earlier, "Its inputs have changed, and no run has brought it up to date.")
        for kind, name in (other for other in compared if "held_back" in self.shown[other]):
            return _held(unit, earlier, f"It compares the {kind} `{name}`, which is held back.")
        stamp = f"{stamp} {self.floor} {policy_digest()}"
        return earlier if stored == stamp else self._anew(unit, earlier, stamp)

    def _anew(self, unit: Key, earlier: Frames, stamp: str) -> Frames:
        exact = exact_rows(self.con, unit)
        noisy = noisy_rows(self.con, unit, exact, self.units, self.floor, self.ledger.key)
        if rival := self.ledger.admit(unit, cohorts_of(self.con, unit, self.ledger.key), self.floor):
            named = "" if rival == unit else " for the {} `{}`".format(*rival)
            reason = (
                f"Its cohort differs by too few pathways from one that was disclosed{named}, so its new graph is "
                "held back until more differ."
            )
            return {**_held(unit, earlier, reason), **noisy}  # scores never wait
        tables = {**filtered_rows(self.con, unit, exact, self.floor), **noisy, "settings": exact["settings"]}
        tables["cautions"] = own_table("cautions", unit, reworded(self.con.execute(_TOPICS, unit).fetchall()))
        tables |= (
            history(tables, earlier, self.keep_versions)
            if unit[0] == "audit"
            else score_history(tables, earlier)
        )
        self.ledger.record_figures(unit, self.floor, stamp, tables)
        return tables
