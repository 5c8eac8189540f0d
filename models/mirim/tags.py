"""Spans as IOBES tags. Tag 0 is O; label n owns the four tags from 1 + 4n, in the order B, I, E, S."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from attendb.models.mirim.document import Document, Span

BEGIN, INSIDE, END, SINGLE = range(4)


def covered(document: Document, span: Span) -> list[int]:
    """The positions of the tokens that share a character with a span."""
    return [at for at, (start, end) in enumerate(document.offsets) if start < span.end and span.start < end]


def to_tags(document: Document, labels: Sequence[str]) -> NDArray[np.int64]:
    """Spans grow to whole tokens. Of two that then share a token, the longer is kept."""
    tags = np.zeros(len(document.tokens), dtype=np.int64)
    for span in sorted(document.spans, key=lambda span: (span.start - span.end, span)):
        positions = covered(document, span)
        if positions and not tags[positions].any():
            inner = len(positions) - 2
            roles = [SINGLE] if inner < 0 else [BEGIN, *[INSIDE] * inner, END]
            tags[positions] = 1 + 4 * labels.index(span.label) + np.array(roles)
    return tags


def to_spans(tags: NDArray[np.int64], document: Document, labels: Sequence[str]) -> list[Span]:
    """The spans of a well-formed tag sequence."""
    spans, start = [], 0
    for position in np.flatnonzero(tags[: len(document.tokens)]).tolist():
        label, role = divmod(int(tags[position]) - 1, 4)
        if role in (BEGIN, SINGLE):
            start = document.offsets[position][0]
        if role in (END, SINGLE):
            spans.append(Span(start, document.offsets[position][1], labels[label]))
    return spans


def allowed_transitions(labels: int) -> NDArray[np.bool_]:
    """Whether the tag of a column may follow the tag of a row."""
    label, role = np.divmod(np.arange(-1, 4 * labels), 4)  # O falls out as a SINGLE of no label
    is_open, continues = np.isin(role, (BEGIN, INSIDE)), np.isin(role, (INSIDE, END))
    return np.where(is_open[:, None], continues & (label[:, None] == label), ~continues)
