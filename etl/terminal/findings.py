"""A study's findings, during a run and at its end. They reach logs, so they quote no text and no rare code."""

import shutil
import textwrap
from collections.abc import Collection, Iterator

from attendb.analytics.conclusions import accounts
from attendb.analytics.conclusions.formats import count
from attendb.analytics.conclusions.introduction import introduction
from attendb.analytics.conclusions.model import Model
from attendb.analytics.conclusions.tables import Tables
from attendb.analytics.disclosure import Key
from attendb.etl.conclusions.step import StudyViews
from attendb.etl.terminal.console import log, printable
from attendb.schema.queries import Connection
from attendb.schema.warehouse import Warehouse

_ACCOUNTS = {"audit": accounts.audit, "effect": accounts.effect, "comparison": accounts.comparison}
_EDITS = """
    SELECT k, count_if(edit = 'gained'), count_if(edit = 'gained' AND gold), count_if(edit = 'lost'),
        count_if(edit = 'lost' AND gold)
    FROM ablation_answers WHERE ablation = ? AND edit IS NOT NULL GROUP BY k ORDER BY k"""
_LOGGED = {
    "audit": (
        "against {expert}: {verdict}",
        """SELECT expert, v.verdict, v.ratio, ratio_low, ratio_high, v.p_value, beats_cooccurrence, version,
            previous_verdict
        FROM verdicts AS v JOIN audits USING (audit) LEFT JOIN verdict_history USING (audit, expert, version)
        WHERE audit = ? ORDER BY expert""",
    ),
    "effect": (
        "{n_learned} associations learned, {n_reversed} reversed, {n_unsupported} unsupported, {n_missed} missed",
        "SELECT n_learned, n_reversed, n_unsupported, n_unclear, n_missed FROM analyses WHERE analysis = ?",
    ),
    "ablation": (
        "{module} at k = {k} on {split}: {finding}",
        "SELECT k, split, module, finding, delta_f1, low, high FROM source_value WHERE ablation = ? ORDER BY ALL",
    ),
}
"""For each kind of unit, a message and the query that gives its rows."""


def _lines(con: Connection, tables: Tables, kind: str, name: str) -> Iterator[str]:
    if kind in ("dataset", "outcome"):
        counts = tables.rows("load_counts", "-n", "item", dataset=name)
        yield from (f"{row['item']}: {row['n']:,}" for row in counts if row["n"])
    elif kind in _ACCOUNTS:
        yield from _ACCOUNTS[kind](tables, name)
    elif kind == "ablation":
        for k, gained, rightly, lost, wrongly in con.execute(_EDITS, [name]).fetchall():
            yield (
                f"With {count(k, 'source')} active, the edits to the lists gained {gained:,} answers ({rightly:,} "
                f"right) and lost {lost:,} ({wrongly:,} right). `edit` in the view `ablation_answers` marks them."
            )
    elif kind == "model":
        yield from (f"{title}: {text}" for title, text in introduction(Model(tables, name)).items())
    # Imported attention has no model, so its conclusions stand under the audit.
    whose = (
        {"model": name} if kind == "model" else {"model": None, "evidence_kind": kind, "evidence_name": name}
    )
    for row in tables.rows("conclusions", "rank", **whose):
        yield f"{row['severity'].capitalize()}: {row['sentence']} {row['advice'] or ''}"
    for row in tables.rows("cautions", "topic", kind=kind, name=name):
        yield f"Caution: {row['message']}"


def findings(warehouse: Warehouse, units: Collection[Key]) -> str:
    """A block for each of `units` that has something to say. Models come last, where the eye falls."""
    width = shutil.get_terminal_size((10_000, 0)).columns
    wrap = textwrap.TextWrapper(width, "  ", "    ", break_long_words=False, break_on_hyphens=False).fill
    blocks = []
    with warehouse.read() as con:
        tables = Tables(StudyViews(con, units))
        for kind, name in sorted(units, key=lambda unit: unit[0] == "model"):
            if lines := [wrap(printable(line)) for line in _lines(con, tables, kind, name)]:
                blocks.append("\n".join([f"{kind.capitalize()} {name}", *lines]))
    return printable("\n\n".join(blocks))


def log_findings(warehouse: Warehouse, kind: str, name: str) -> None:
    """A line for each row, whose columns `--log json` gives as fields."""
    if kind not in _LOGGED:
        return
    message, query = _LOGGED[kind]
    with warehouse.read() as con:
        rows = con.execute(query, [name]).pl().to_dicts()
    for row in rows:
        fields = {"kind": kind, "name": name} | row
        log.info("%s %s: %s", kind, name, message.format(**row), extra={"fields": fields})
