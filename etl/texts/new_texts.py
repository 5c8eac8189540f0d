"""Texts to predict for, which have no labels and are never stored."""

from collections.abc import Sequence
from pathlib import Path

from attendb.errors import InputError
from attendb.etl.tables.files import read_lines
from attendb.etl.texts.document import RawDocument
from attendb.etl.texts.formats.conll import read_untagged_conll
from attendb.etl.texts.formats.labelled_text import as_documents, read_columns
from attendb.etl.texts.reading import LONGEST_DOCUMENT, TOO_LONG
from attendb.etl.texts.settings import TextDataset, TextFiles
from attendb.etl.texts.text_load import TextLoad


def read_new_texts(path: Path, dataset: TextDataset, annotated: bool = False) -> list[RawDocument]:
    """The lines of a `.txt` file, or the rows of a table with our headers or the dataset's.

    With `annotated`, the sentences of a CoNLL file that has the dataset's `annotations`.
    """
    if annotated:
        try:
            texts = read_untagged_conll(
                TextFiles(texts=path), TextLoad(dataset.model_copy(update={"bad_rows": None}))
            )
        except InputError as error:
            raise InputError(
                f"The model reads CoNLL columns, so new texts must have them too. {error}"
            ) from None
    elif ".txt" in (suffix.lower() for suffix in path.suffixes):
        lines = enumerate(read_lines(path, dataset.encoding), 1)
        texts = [RawDocument(line, row=row) for row, line in lines if line.strip()]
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
