"""`attendb predict` for the models that audits use. Nothing of the input is stored."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from attendb.etl.tasks.task import Task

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


def predict_new(task: Task, path: Path, load: Callable[[], "AuditedModel"]) -> pl.DataFrame:
    """One row for each input and predicted label. The input is read, and refused, before the model loads."""
    ids, items = task.read_new(path)
    return task.with_descriptions(_answers(load(), ids, items))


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
