"""A copy of the gazetteers that a model was trained with, against which an edit is measured."""

from collections.abc import Mapping
from pathlib import Path

from attendb.etl.texts.gazetteer import Gazetteer, Term
from attendb.models.files import read_json, write_json

_FILE = "lists.json"


def keep_lists(folder: Path, lists: Mapping[str, Gazetteer]) -> None:
    if not (folder / _FILE).exists():
        write_json(folder / _FILE, {name: gazetteer.terms() for name, gazetteer in lists.items()})


def lists_before_edits(folder: Path, present: Mapping[str, Gazetteer]) -> dict[str, Gazetteer]:
    """The copies that differ from the `present` lists."""
    kept = {name: [Term(*term) for term in terms] for name, terms in read_json(folder / _FILE, {}).items()}
    return {name: Gazetteer(terms) for name, terms in kept.items() if terms != present[name].terms()}
