"""A document as the text readers give it and the warehouse keeps it."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from attendb.etl.texts.tokens import Tokenizer
from attendb.models.mirim.document import Span


def text_id(text: str, owner: str = "") -> str:
    """An id for a text that has none."""
    return hashlib.sha256(f"{owner}\0{text}".encode()).hexdigest()[:16]


@dataclass(frozen=True)
class RawDocument:
    text: str
    document_id: str = ""
    """Where the file has none, `read_documents` makes one from the text."""
    pathway_id: str = ""
    """Whose document it is. Where the file does not say, `read_documents` takes its id, or else its text's."""
    label: str | None = None
    """None where the task is to tag mentions."""
    spans: tuple[Span, ...] = ()
    alternatives: tuple[Span, ...] | None = None
    """Other acceptable bounds of the mentions. None where the corpus has no such annotation."""
    tokenizer: Tokenizer = "abstract"
    split: str | None = None
    """The split that the dataset puts it in. None leaves the choice to the model."""
    row: int = 0
    """Where it begins in its file."""
    annotations: Mapping[str, Sequence[str]] = field(default_factory=dict, hash=False)
    """Further CoNLL columns by name, with a value for each token."""
