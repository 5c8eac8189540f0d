"""A mi-RIM model's answers for new texts, each with the modules that it rested on."""

from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import polars as pl

from attendb.etl.texts.document import RawDocument
from attendb.models.mirim.config import MirimConfig
from attendb.models.mirim.document import Document

if TYPE_CHECKING:
    from attendb.models.mirim.explanation import Answer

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
    needed = [reliance for reliance in answer.reliances if reliance.needed]
    busiest = sorted(answer.reliances, key=lambda reliance: -len(reliance.positions))
    cells: dict[str, object] = {
        "label": answer.label,
        "probability": answer.probability,
        "active_modules": ", ".join(reliance.module for reliance in busiest if reliance.positions) or None,
        "needed_modules": ", ".join(reliance.module for reliance in needed) or None,
    }
    for first in needed[:1]:
        tokens = " ".join(document.tokens[position] for position in sorted(first.positions[:SHOWN_TOKENS]))
        cells |= {"rested_on": first.module, "tvd": first.tvd, "at_tokens": tokens or None}
    if answer.span:
        start, end, _ = answer.span
        cells |= {"mention": text.text[start:end], "start_char": start, "end_char": end}
    return cells
