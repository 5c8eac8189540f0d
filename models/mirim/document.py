"""What a mi-RIM model reads and what it gives back. Nothing here imports torch."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from numpy.typing import NDArray

Columns = dict[str, NDArray[Any]]
"""A table, as flat arrays of one length."""

OUTCOMES = ("true negative", "true positive", "false positive", "false negative")


class Span(NamedTuple):
    """A mention, in characters of the original text. The end is exclusive."""

    start: int
    end: int
    label: str


@dataclass(frozen=True)
class Document:
    """One text. `offsets`, `pos` and each list of `hits` and `columns` have one entry for each token."""

    tokens: Sequence[str]
    offsets: Sequence[tuple[int, int]]
    pos: Sequence[str] = ()
    hits: Mapping[str, Sequence[bool]] = field(default_factory=dict)
    """For each gazetteer module, by name: whether the token lies in a match."""
    label: str | None = None
    spans: Sequence[Span] = ()
    """Gold mentions. One that cuts a token, or lies inside another, is still scored as it stands."""
    alternatives: Sequence[Span] | None = None
    """BioCreative II's ALTGENE spans. None where the corpus has no such annotation."""
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """For each column module, by name: the token's value."""


@dataclass(frozen=True)
class Predictions:
    """`document` counts within the documents given; `module` and `direction` index the configuration's."""

    labels: Columns
    """document, label, probability: one row a document. Empty in tagging."""
    activations: Columns
    """document, direction, position, module, selection, active: a row for every token and module."""


@dataclass(frozen=True)
class Ablation:
    """The leave-one-out runs of some documents, indexed as in `Predictions`."""

    predictions: Predictions
    documents: Columns
    """document, tp, fp, fn: the intact counts. random_tvd, random_tp, random_fp, random_fn: the same under
    a random schedule of k modules a token (in tagging, the TVD is the mean over the document's tokens)."""
    tokens: Columns
    """document, position, outcome (an index into OUTCOMES): that of its span, or of its document."""
    cases: Columns
    """document, direction, position, module, tvd: one row for each activation."""
    counts: Columns
    """document, direction, position, module, tp, fp, fn. In classification, one row a case. In tagging, one
    row (position -1) for each module that was active in a direction, with each of those positions scored by
    its own case. A document adds to ΔF1 the mean of its rows for a module, or else its intact counts."""
    module_off: Columns
    """document, module, tp, fp, fn: the counts with the module off on every token."""
