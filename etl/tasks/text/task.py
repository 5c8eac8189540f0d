"""Predicting a document's label from its text."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polars as pl

from attendb.errors import StudyError
from attendb.etl.runs import SQL, Draft, ResultOf, Unit
from attendb.etl.study.base import suggest
from attendb.etl.tasks.attrition import passed
from attendb.etl.tasks.cases import IDS, Case, CaseFile, case_file
from attendb.etl.tasks.labels import Labels, listed, match_labels
from attendb.etl.tasks.settings import Selection
from attendb.etl.tasks.splits.shares import Splits
from attendb.etl.tasks.task import Task
from attendb.etl.texts.labels import NOT_NAMED, nameable
from attendb.etl.texts.reading import read_new_texts
from attendb.etl.texts.settings import TextDataset
from attendb.etl.texts.step import LOAD, LoadedTexts


@dataclass
class TextLabel(Task):
    """An audit takes every labelled document of a split, with its label as the target."""

    spec: TextDataset
    reader, holds, predicts, subject = "tasks/text/text_cases", "text", "text", "texts"
    unused_keys = frozenset({"incident", "related", "min_history"})

    @property
    def dataset(self) -> ResultOf[LoadedTexts]:
        return self.workspace.current("dataset", self.name, LOAD)

    def _label_counts(self) -> dict[str, int]:
        query = """
            SELECT label, count(*) FROM document_facts WHERE result_id = $dataset AND label IS NOT NULL
            GROUP BY label ORDER BY label"""
        return dict(self.query(query).rows())

    def candidates(self, splits: Splits, **selection: Any) -> pl.DataFrame:
        eligible, no_visits = (
            pl.col("label").is_in(selection["targets"]).fill_null(False),
            pl.lit(None, pl.Int32),
        )
        documents = self.members(splits).with_columns(
            eligible=eligible, cut=no_visits, at_risk_until=no_visits
        )
        return documents.with_columns(passed(selection["split"], eligible))

    def targets(self, unit: Unit, selection: Selection, draft: Draft) -> dict[str, Any]:
        if not (labels := self._label_counts()):
            raise StudyError(
                f"{unit.key}: the dataset marks mentions but gives its documents no label. "
                'A classifier is audited on a dataset of format = "text".'
            )
        for target in selection.targets:
            if target not in labels:
                advice = suggest(target, names[:20]) if (names := nameable(labels)) else NOT_NAMED
                raise StudyError(f"{unit.key}.targets: no document has the label `{target}`. {advice}")
        return {"targets": selection.targets or list(labels)}

    def cases(self, rows: pl.DataFrame, targets: Sequence[str] = ()) -> AbstractContextManager[CaseFile]:
        return case_file(self.workspace, rows.select(IDS), self.reader, labelled_texts, **self._loads)

    def label_indices(self, outputs: Sequence[str], labels: Labels) -> Mapping[str, int]:
        counts = self._label_counts()
        matched = match_labels(list(counts), outputs, labels.given, labels.key)
        missing = {label: count for label, count in counts.items() if label not in matched}
        if names := nameable(missing):
            raise StudyError(
                f"{labels.key}.labels: the dataset's labels {listed(names)} match none of the model's, which are "
                f'{listed(outputs)}. Pair them, as in labels = {{ "{names[0]}" = "{outputs[0]}" }}.'
            )
        if missing:
            raise StudyError(
                f"{labels.key}.labels: {len(missing):,} of the labels in the view `documents` match none of the "
                f"model's, which are {listed(outputs)}. Pair them. {NOT_NAMED}"
            )
        return matched

    def members(self, splits: Splits, age: float | None = None) -> pl.DataFrame:
        documents = self.query(SQL.text("tasks/text/documents"), splits)
        return documents.with_columns(usable=pl.col("label").is_not_null())

    def _held_out(self, splits: Splits, scored: Sequence[str], size: int | None) -> pl.DataFrame:
        rows = self.members(splits).filter("usable", pl.col("split").is_in(scored))
        return rows.sort("score_draw").select(*IDS, "label", "split")[:size]

    def read_new(self, path: Path) -> tuple[pl.DataFrame, list[str]]:
        texts = read_new_texts(path, self.spec)
        ids = [(text.row, text.document_id or None) for text in texts]
        rows = pl.DataFrame(ids, {"row": pl.Int64, "document_id": pl.String}, orient="row")
        return rows, [text.text for text in texts]

    def split_documents(self, splits: Splits) -> pl.DataFrame:
        """Each document's keys, `content` hash, `split` and seeded `draw`, in the order of their ids."""
        return self.query("FROM split_documents ORDER BY document_id", splits)


def labelled_texts(rows: pl.DataFrame) -> Iterator[Case]:
    columns = rows.select("sequence_id", "pathway_id", "content", "text", pl.concat_list("label"))
    return (Case(*row) for row in columns.iter_rows())
