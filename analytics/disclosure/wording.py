"""The allow-lists for free text: cautions in fixed words, and the settings that hold no path or address."""

import json
import re
from collections.abc import Iterable, Iterator

import polars as pl

from attendb.analytics.cautions import DISCLOSED_AS, Topic
from attendb.analytics.disclosure import Key

UNIT = {"kind": "The kind of result, such as model or audit.", "name": "Its name in the study."}
OWN_TABLES: dict[str, tuple[str, dict[str, str]]] = {
    "cautions": (
        "One thing to know before trusting a result, in fixed words.",
        {"topic": "A fixed key for the kind of caution.", "message": "The caution in words."},
    ),
    "settings": (
        "One setting behind a result. Paths, addresses and queries are left out.",
        {"key": "The setting's name.", "value": "Its value. A list has commas between its items."},
    ),
    "held_back": (
        "One part of the study whose newest figures are not here.",
        {"shown": "What stands in their place: `earlier figures` or `nothing`.", "reason": "Why."},
    ),
    "withheld": (
        "What a table lacks because it would describe too few people. That does not mean that there is no effect.",
        {
            "table_name": "The table.",
            "split": "In a table of scores, the split.",
            "attribute": "In a table of groups, the attribute.",
            "figure": "The column or metric that is missing from rows that are there. NULL for whole rows.",
            "n": "How many rows. In `group_scores`, how many groups.",
        },
    ),
}
"""The disclosed tables that no view defines: what a row means, and the columns that follow those of UNIT."""

TEXT_SETTINGS = {
    "kind", "format", "model", "dataset", "split", "splits", "codes", "preset", "targets", "incident", "related",
    "select", "events", "outcome", "groups", "lenses", "precision", "unit", "task", "audits", "aggregate",
    "effects", "landmark",
}  # fmt: skip
"""Numbers and switches leave under any key, text only under these."""


def own_table(name: str, unit: Key, rows: Iterable[tuple[object, ...]] = ()) -> pl.DataFrame:
    """A unit's part of one of OWN_TABLES."""
    schema = {column: pl.Int64 if column == "n" else pl.String for column in [*UNIT, *OWN_TABLES[name][1]]}
    return pl.DataFrame([(*unit, *row) for row in rows], schema, orient="row")


def reworded(stored: Iterable[tuple[str, str | None]]) -> list[tuple[str, str]]:
    """The topic and fixed message of each `stored` topic and subject that may leave."""
    cautions = {(DISCLOSED_AS.get(Topic(key), Topic(key)), subject) for key, subject in stored}
    return sorted(
        (topic.about(subject), topic.wording.format(subject)) for topic, subject in cautions if topic.wording
    )


def settings(configs: Iterable[str]) -> list[tuple[str, str]]:
    """The keys and values that may leave, of stages' settings in JSON."""
    return sorted({pair for config in configs for pair in _leaves("", json.loads(config))})


def _leaves(key: str, value: object) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for name, inner in value.items():
            if re.fullmatch(r"\w+", name):
                yield from _leaves(f"{key}.{name}" if key else name, inner)
        return
    items = value if isinstance(value, list) else [value]
    allowed = (str, int, float) if key.rpartition(".")[2] in TEXT_SETTINGS else (int, float)
    if key and items and all(isinstance(item, allowed) for item in items):
        yield key, ", ".join(item if isinstance(item, str) else json.dumps(item) for item in items)
