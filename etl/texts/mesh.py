"""MeSH headings and their synonyms, from any of NLM's layouts or from a table that has tree numbers."""

import re
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from typing import NamedTuple
from xml.etree.ElementTree import Element, ParseError, XMLPullParser

from attendb.errors import InputError
from attendb.etl.tables.files import read_lines
from attendb.etl.tables.table import read_table
from attendb.etl.texts.term_settings import TermList

_TREE_LINE = re.compile(r"(.+);([A-Z]\d\d(?:\.\d+)*)")
_HEADERS = {
    "heading": ("heading", "mesh_name", "common_name", "name"),
    "tree": ("tree", "tree_number", "mesh_tree_number"),
}


class _Descriptor(NamedTuple):
    terms: list[str]
    trees: list[str]
    mesh_id: str = ""


def mesh_terms(source: TermList) -> Iterator[str]:
    """The terms of the descriptors that lie in one of the source's subtrees."""
    first = next((line.strip() for line in read_lines(source.path, source.encoding) if line.strip()), "")
    if first.startswith("<"):
        descriptors = _xml(source.path, source.encoding)
    elif first == "*NEWRECORD":
        descriptors = _ascii(source.path, source.encoding)
    elif _TREE_LINE.fullmatch(first):
        descriptors = _trees(source.path, source.encoding)
    else:
        descriptors = _table(source.path, source.encoding)
    synonyms = _synonyms(source.synonyms, source.encoding) if source.synonyms else {}
    subtrees = tuple(subtree.strip().upper() for subtree in source.subtrees)
    for terms, trees, mesh_id in descriptors:
        if not subtrees or any(tree.startswith(subtrees) for tree in trees):
            yield from filter(None, (*terms, *synonyms.get(mesh_id or terms[0], ())))


def _xml(path: Path, encoding: str | None) -> Iterator[_Descriptor]:
    """Only direct children count: a record also names the other descriptors that it refers to."""
    parser: XMLPullParser[Element] = XMLPullParser(["end"])
    try:
        for line in read_lines(path, encoding):
            parser.feed(line + "\n")
            for *_, record in parser.read_events():
                if isinstance(record, Element) and record.tag == "DescriptorRecord":
                    terms = record.iterfind("ConceptList/Concept/TermList/Term/String")
                    yield _Descriptor(
                        [record.findtext("DescriptorName/String", ""), *(term.text or "" for term in terms)],
                        [tree.text or "" for tree in record.iterfind("TreeNumberList/TreeNumber")],
                    )
                    record.clear()
        parser.close()
    except ParseError as error:
        raise InputError(f"{path}: the XML is broken ({error}). Download the file again.") from None


def _ascii(path: Path, encoding: str | None) -> Iterator[_Descriptor]:
    lines = (line.strip() for line in read_lines(path, encoding))
    for opens, record in groupby(lines, key="*NEWRECORD".__eq__):
        fields = [line.partition(" = ")[::2] for line in record]
        headings = [value for key, value in fields if key == "MH"]
        if headings and not opens:
            entries = [value.partition("|")[0] for key, value in fields if key in ("ENTRY", "PRINT ENTRY")]
            yield _Descriptor(headings + entries, [value for key, value in fields if key == "MN"])


def _trees(path: Path, encoding: str | None) -> Iterator[_Descriptor]:
    for row, line in enumerate(read_lines(path, encoding), 1):
        if match := _TREE_LINE.fullmatch(line.strip()):
            yield _Descriptor([match[1]], [match[2]])
        elif line.strip():
            raise InputError(
                f"{path}, row {row}: expected a heading and a tree number, as in 'Breast;A01.236'."
            )


def _table(path: Path, encoding: str | None) -> Iterator[_Descriptor]:
    table = read_table(path, list(_HEADERS), ["synonyms", "mesh_id"], columns=_HEADERS, encoding=encoding)
    for row in table.fill_null("").iter_rows(named=True):
        terms = [row["heading"], *row.get("synonyms", "").split("|")]
        yield _Descriptor(terms, [tree.strip() for tree in row["tree"].split("|")], row.get("mesh_id", ""))


def _synonyms(path: Path, encoding: str | None) -> dict[str, list[str]]:
    """By id and by heading, from a file that has no header. Headings change from year to year."""
    synonyms = {}
    for row, line in enumerate(read_lines(path, encoding), 1):
        cells = line.split("\t")
        if len(cells) > 1:
            synonyms[cells[0]] = synonyms[cells[1]] = "|".join(cells[1:3]).split("|")
        elif line.strip():
            raise InputError(f"{path}, row {row}: expected an id, a heading and synonyms, parted by tabs.")
    return synonyms
