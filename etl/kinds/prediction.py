"""`attendb predict` for the models that audits use. Nothing of the input is stored."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Any

import polars as pl

from attendb.etl.runs.workspace import Workspace
from attendb.etl.texts.new_texts import read_new_texts
from attendb.etl.texts.settings import TextDataset
from attendb.etl.visits.histories import Histories
from attendb.etl.visits.icd import code_label
from attendb.etl.visits.reading import read_visits
from attendb.etl.visits.settings import VisitsDataset

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel

SHOWN_LABELS = 5  # of a multi-label model
SHOWN_TOKENS = 3
CHUNK_SEQUENCES = 64

_COLUMNS = {"input": pl.UInt32, "rank": pl.Int64, "label": pl.String, "probability": pl.Float64} | {
    f"{name}_{place}": kind
    for place in range(1, SHOWN_TOKENS + 1)
    for name, kind in (("token", pl.String), ("gradient", pl.Float64))
}


def predict_new(
    workspace: Workspace, name: str, path: Path, load: Callable[[], "AuditedModel"]
) -> pl.DataFrame:
    """One row for each input and predicted label. The input is read, and refused, before the model loads."""
    dataset = workspace.study.datasets.get(workspace.study.models[name].dataset or "")
    if not isinstance(dataset, VisitsDataset):
        texts = read_new_texts(path, dataset or TextDataset.model_construct(format="text"))
        ids = pl.DataFrame(
            [(text.row, text.document_id or None) for text in texts],
            schema={"row": pl.Int64, "document_id": pl.String},
            orient="row",
        )
        return _answers(load(), ids, [text.text for text in texts])
    with TemporaryDirectory() as scratch:
        visits = read_visits(_laid_out_like(dataset, path), Path(scratch))
    histories = Histories(visits.with_columns(ordinal=pl.col("patient_id").rle_id().cast(pl.Int64)))
    answers = _answers(load(), visits.select(pl.col("patient_id").unique(maintain_order=True)), histories)
    names = {code: code_label(code, dataset.codes) for code in answers["label"].unique()}
    return answers.insert_column(
        3, answers["label"].replace_strict(names, return_dtype=pl.String).alias("description")
    )


def _laid_out_like(dataset: VisitsDataset, path: Path) -> VisitsDataset:
    """New histories come as the dataset's did; where those were a standard layout, a plain table will do."""
    settings: dict[str, object] = {
        "path": path,
        "url": None,
        "query": None,
        "sheet": None,
    }
    return dataset.model_copy(update=settings if path.is_dir() else settings | {"format": "visits"})


def _answers(model: "AuditedModel", ids: pl.DataFrame, items: Sequence[Any]) -> pl.DataFrame:
    from attendb.models.attention.explanation import explain

    rows, truncated, unread = [], [], 0
    for start in range(0, len(items), CHUNK_SEQUENCES):
        sequences = [model.encode(item) for item in items[start : start + CHUNK_SEQUENCES]]
        truncated += [sequence.truncated for sequence in sequences]
        unread += sum(not sequence.tokens for sequence in sequences)
        for answer in explain(model, sequences, SHOWN_LABELS if model.multi_label else 1):
            tokens = [*answer.tokens, *[(None, None)] * SHOWN_TOKENS][:SHOWN_TOKENS]
            cells = (cell for token in tokens for cell in token)
            rows.append((start + answer.sequence, answer.rank, answer.label, answer.probability, *cells))
    if unread:
        logging.getLogger("attendb").warning(
            "%s of %s inputs hold no token that the model knows, so their predictions rest on none",
            unread,
            len(items),
        )
    answers = pl.DataFrame(rows, schema=_COLUMNS, orient="row")
    source = answers.drop_in_place("input")
    return ids[source].hstack(answers).with_columns(truncated=pl.Series(truncated).gather(source))
