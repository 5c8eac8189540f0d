"""A mi-RIM model's answers for new texts, each with the modules that it rested on."""

from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from attendb.errors import InputError
from attendb.etl.sources.documents import LONGEST_DOCUMENT, TOO_LONG
from attendb.etl.sources.files import read_lines
from attendb.etl.sources.labelled_text import as_documents, read_columns
from attendb.etl.sources.text_load import TextLoad
from attendb.etl.study.texts import TextDataset
from attendb.etl.text.document import RawDocument
from attendb.models.mirim.config import MirimConfig
from attendb.models.mirim.document import Document

if TYPE_CHECKING:
    from attendb.models.mirim.grounds import Answer

SHOWN_TOKENS = 5
_COLUMNS = {
    "k": int,
    "row": int,
    "document_id": str,
    "label": str,
    "probability": float,
    "mention": str,
    "start_char": int,
    "end_char": int,
    "active_modules": str,
    "needed_modules": str,
    "rested_on": str,
    "tvd": float,
    "at_tokens": str,
}


def read_new_texts(path: Path, dataset: TextDataset) -> list[RawDocument]:
    """The lines of a `.txt` file, or the rows of a table with our headers or the dataset's."""
    if ".txt" in (suffix.lower() for suffix in path.suffixes):
        texts = [RawDocument(line, row=row) for row, line in enumerate(read_lines(path), 1) if line.strip()]
    else:
        theirs = {name: header for name, header in dataset.columns.items() if name in ("text", "document_id")}
        only_text = {name: header for name, header in theirs.items() if name == "text"}
        texts = _first_that_fits(path, dataset, [theirs, only_text, {}])
    if not texts:
        raise InputError(
            f"{path} holds no text. Give one text a line in a .txt file, or a table with `text`."
        )
    for text in texts:
        if len(text.text) > LONGEST_DOCUMENT:
            raise InputError(f"{path}, row {text.row}: {TOO_LONG}.")
    return texts


def _first_that_fits(path: Path, dataset: TextDataset, headers: Sequence[object]) -> list[RawDocument]:
    errors = []
    for columns in headers:
        load = TextLoad(dataset.model_copy(update={"columns": columns, "sheet": None, "bad_rows": None}))
        try:
            return list(as_documents(read_columns(path, load, ["text"], ["document_id"])))
        except InputError as error:
            errors.append(error)
    raise next((error for error in errors if "has no column" not in str(error)), errors[-1])


def answer_table(
    answers: Sequence["Answer"],
    texts: Sequence[RawDocument],
    documents: Sequence[Document],
    config: MirimConfig,
) -> pl.DataFrame:
    """One row for each answer. A text in which a tagger found no span has one row without an answer."""
    found = {index: list(group) for index, group in groupby(answers, key=lambda answer: answer.document)}
    rows = [
        {"k": config.k, "row": text.row, "document_id": text.document_id or None} | cells
        for index, (text, document) in enumerate(zip(texts, documents, strict=True))
        for cells in [_cells(answer, text, document) for answer in found.get(index, ())] or [{}]
    ]
    unused = ["probability"] if config.task == "tagging" else ["mention", "start_char", "end_char"]
    return pl.DataFrame(rows, schema=_COLUMNS).drop(unused)


def _cells(answer: "Answer", text: RawDocument, document: Document) -> dict[str, object]:
    first, busiest = answer.grounds[0], sorted(answer.grounds, key=lambda ground: -len(ground.positions))
    cells: dict[str, object] = {
        "label": answer.label,
        "probability": answer.probability,
        "active_modules": ", ".join(ground.module for ground in busiest if ground.positions) or None,
        "needed_modules": ", ".join(ground.module for ground in answer.grounds if ground.needed) or None,
    }
    if first.tvd > 0:
        tokens = " ".join(document.tokens[position] for position in sorted(first.positions[:SHOWN_TOKENS]))
        cells |= {"rested_on": first.module, "tvd": first.tvd, "at_tokens": tokens or None}
    if answer.span:
        start, end, _ = answer.span
        cells |= {"mention": text.text[start:end], "start_char": start, "end_char": end}
    return cells
