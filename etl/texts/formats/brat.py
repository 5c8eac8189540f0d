"""BRAT standoff folders: each document is a `.txt` file with an `.ann` file beside it."""

import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from attendb.etl.tables.files import find_files, read_text
from attendb.etl.texts.document import RawDocument
from attendb.etl.texts.settings import TextFiles
from attendb.etl.texts.text_load import TextLoad, offset_fault
from attendb.models.mirim.document import Span

_MENTION = re.compile(r"T\S*\t(\S+) (\d{1,9} \d{1,9}(?:;\d{1,9} \d{1,9})*)\t(.*)")
# A mention over two lines of a Windows text has a bare carriage return in its quote.
_LINE_END = re.compile(r"\r?\n|\r(?=[TREAMN#*]\d*\t|\s*$)")
_OTHER = re.compile(r"[REAMN#*]\S*\t.*")  # relations, events, attributes, links and notes


def brat_pairs(pattern: Path) -> list[tuple[Path, Path]]:
    """The text and the annotation file of each document that has either."""
    stems = {path.with_suffix("") for path in find_files(pattern) if path.suffix in (".txt", ".ann")}
    return [(Path(f"{stem}.txt"), Path(f"{stem}.ann")) for stem in sorted(stems)]


def read_brat(files: TextFiles, load: TextLoad) -> Iterator[RawDocument]:
    """A document's id is its path in the folder. Each fragment of a discontinuous mention is a span."""
    root = next(folder for folder in (files.texts, *files.texts.parents) if folder.is_dir())
    for texts, mentions in brat_pairs(files.texts):
        if not (texts.exists() and mentions.exists()):
            present, absent = (texts, ".ann") if texts.exists() else (mentions, ".txt")
            load.bad(
                present, 1, f"there is no {absent} file of the same name. Add one, or move this file away"
            )
            continue
        name = texts.relative_to(root).with_suffix("").as_posix()
        yield _document(name, read_text(texts, load.dataset.encoding), mentions, load)


def _document(name: str, text: str, path: Path, load: TextLoad) -> RawDocument:
    mentions = []
    for row, line in enumerate(_LINE_END.split(read_text(path, load.dataset.encoding)), 1):
        if match := _MENTION.fullmatch(line):
            ranges = [(int(start), int(end)) for start, end in map(str.split, match[2].split(";"))]
            mentions.append((row, match[1], ranges, match[3]))
        elif _OTHER.fullmatch(line):
            load.counts["lines that are not mentions, skipped"] += 1
        elif line.strip():
            load.bad(path, row, "it is not a BRAT line such as `T1<tab>Drug 0 7<tab>aspirin`. Correct it")

    # Copying between Windows and other systems changes a text's line ends and leaves the offsets as they were.
    # And brat counts a byte-order mark as a character, which the text has lost.
    unix = text.replace("\r\n", "\n")
    text, mark = min(
        product((text, unix, unix.replace("\n", "\r\n")), ("", "\ufeff")),
        key=lambda form: sum(bool(offset_fault(form[1] + form[0], *mention[2:])) for mention in mentions),
    )
    spans = []
    for row, label, ranges, quoted in mentions:
        if fault := offset_fault(mark + text, ranges, quoted):
            load.bad(path, row, fault)
            continue
        spans += [Span(max(start - len(mark), 0), end - len(mark), label) for start, end in ranges]
        load.counts["further fragments of discontinuous mentions, kept as mentions"] += len(ranges) - 1
    return RawDocument(text, name, spans=tuple(spans), row=1)
