"""A mi-RIM model's answers for new texts, each with the modules that it rested on."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from attendb.errors import InputError
from attendb.etl.sources.documents import LONGEST_DOCUMENT, TOO_LONG
from attendb.etl.sources.files import read_lines
from attendb.etl.sources.labelled_text import as_documents, read_columns
from attendb.etl.sources.text_load import TextLoad
from attendb.etl.study.texts import TextDataset
from attendb.etl.text.ablation_log import named, token_table
from attendb.etl.text.document import RawDocument
from attendb.models.mirim.config import MirimConfig
from attendb.models.mirim.document import Ablation, Document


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


def explained(
    ablation: Ablation, texts: Sequence[RawDocument], documents: Sequence[Document], config: MirimConfig
) -> pl.DataFrame:
    """One row for each text, or for each span found in it; a text with no span has one row of nulls."""
    inputs = pl.DataFrame(
        [(index, text.row, text.document_id or None, text.text) for index, text in enumerate(texts)],
        schema={"document": pl.Int32, "row": pl.Int64, "document_id": pl.String, "text": pl.String},
        orient="row",
    )
    cases = named(ablation.cases, config).join(token_table(documents), ["document", "position"])
    if config.task == "tagging":
        answers = pl.DataFrame(ablation.predictions.spans).with_row_index("answer")
        inside = pl.col("position").is_between("first_position", "last_position")
        cases = answers.join(cases, "document").filter(inside)
        mention = pl.col("text").str.slice("start", pl.col("end") - pl.col("start"))
        shown = [
            "label",
            mention.alias("mention"),
            pl.col("start").alias("start_char"),
            pl.col("end").alias("end_char"),
        ]
    else:
        answers = pl.DataFrame(ablation.predictions.labels).with_row_index("answer")
        cases = answers.join(cases, "document")
        shown = ["label", "probability"]
    grounds = (
        cases.sort("tvd", "position", "module", descending=[True, False, False])
        .group_by("answer")
        .agg(
            active_modules=pl.col("module").unique(maintain_order=True),
            rested_on=pl.col("module").first(),
            at_token=pl.col("token").first(),
            tvd=pl.col("tvd").first(),
        )
        .with_columns(pl.col("active_modules").list.join(", "))
    )
    return (
        inputs.join(answers, "document", "left")
        .join(grounds, "answer", "left")
        .sort("document", "answer")
        .select(pl.lit(config.k).alias("k"), "row", "document_id", *shown, *grounds.columns[1:])
    )
