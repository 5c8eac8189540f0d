"""A dataset as a mi-RIM's modules read it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import polars as pl

from attendb.errors import InputError
from attendb.etl.kinds.mirim.settings import MirimSettings
from attendb.etl.tasks import Splits, TextLabel
from attendb.etl.texts.document import RawDocument
from attendb.etl.texts.gazetteer import Gazetteer
from attendb.etl.texts.step import stored_documents
from attendb.etl.texts.tokens import pos_tags, tokenize
from attendb.models.mirim.document import Document

SAMPLE = 200
MOST_TOKENS = 10_000
"""Of a document in training or in an ablation. The memory for one grows with its length."""


@dataclass
class Corpus:
    """Each split is prepared when first needed, and once for all the models that share it."""

    task: TextLabel
    spec: MirimSettings
    lists: Callable[[], Mapping[str, Gazetteer]]
    splits: Splits
    known_only: bool = False
    """Leaves out the documents that came after the model of `splits` was trained."""
    _prepared: dict[tuple[str, int | None, bool], list[Document]] = field(default_factory=dict, init=False)

    @cached_property
    def rows(self) -> pl.DataFrame:
        rows = self.task.split_documents(self.splits)
        if not self.known_only:
            return rows
        query = "SELECT record_id AS document_id FROM kept_split_facts WHERE list_contains($ids, result_id)"
        known = self.task.workspace.warehouse.frame(query, ids=[result.id for result in self.splits.kept])
        return rows.join(known, "document_id", "semi", maintain_order="left")

    @cached_property
    def training_digest(self) -> str:
        rows = self.rows.filter(pl.col("split").is_in(["train", "dev"]))
        return self.task.workspace.digest(rows.select("split", "content").rows())

    @property
    def train(self) -> pl.DataFrame:
        """In the order in which a learning curve takes them."""
        return self.rows.filter(split="train").sort("draw")

    def texts(self, rows: pl.DataFrame) -> list[RawDocument]:
        return stored_documents(self.task.workspace, self.task.dataset, rows)

    def read(self, texts: Sequence[RawDocument], whole_words: bool = True) -> list[Document]:
        """With what each module needs of them."""
        tagged = any(module.kind in ("pos", "custom") for module in self.spec.modules.values())
        columns, documents = self.spec.annotations, []
        clued = {name: self.lists()[name] for name, module in self.spec.lists.items() if module.clues}
        for text in texts:
            tokens = tokenize(text.text, text.tokenizer, whole_words)
            words, offsets = [token.text for token in tokens], [token[1:] for token in tokens]
            pos = pos_tags(words) if tagged else ()
            hits = {name: gazetteer.hits(words) for name, gazetteer in self.lists().items()}
            cells = {name: text.annotations[column] for name, column in columns.items()}
            clues = {name: terms.parts.clues(words, terms.matches(words)) for name, terms in clued.items()}
            documents.append(
                Document(words, offsets, pos, hits, text.label, text.spans, text.alternatives, cells, clues)
            )
        return documents

    def sample(self, whole_words: bool) -> list[Document]:
        """A few documents, from training as far as it has any."""
        rows = self.train if len(self.train) else self.rows.sort("draw")
        return self.read(self.texts(rows.head(SAMPLE)), whole_words)

    def documents(self, split: str, size: int | None = None, whole_words: bool = True) -> list[Document]:
        if (key := (split, size, whole_words)) not in self._prepared:
            rows = self.rows.filter(split=split)
            texts = self.texts(rows.sort("draw").head(size) if size else rows)
            self._prepared[key] = self.read(texts, whole_words)
        return self._prepared[key]


def refuse_overlong(documents: list[RawDocument], dataset: str) -> list[RawDocument]:
    for document in (document for document in documents if len(document.text) > MOST_TOKENS):
        if (count := len(tokenize(document.text, document.tokenizer))) > MOST_TOKENS:
            raise InputError(
                f"datasets.{dataset}: the document on row {document.row} of its file has {count:,} tokens, and a "
                f"mi-RIM is trained and ablated on at most {MOST_TOKENS:,}. Split it."
            )
    return documents
