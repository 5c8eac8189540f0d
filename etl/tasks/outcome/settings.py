"""The `[outcomes.NAME]` section, and the keys of a model that predicts one."""

from typing import Literal, Self

from pydantic import Field, model_validator

from attendb.etl.study.base import Section, StudyPath
from attendb.etl.study.encoding import Encoding
from attendb.etl.tables.settings import FileOrQuery
from attendb.etl.visits.settings import DateFormat


class OutcomeTable(FileOrQuery):
    """What became of patients, such as a readmission: a row for each time at which a model is to be asked."""

    dataset: str
    """The dataset of visits that has their histories."""
    path: StudyPath | None = None
    """A file, a folder or a glob, with `patient_id` (or `subject_id`), `prediction_time` (or `age_days`) and `label`
    (or `boolean_value`)."""
    columns: dict[Literal["patient_id", "prediction_time", "age_days", "label"], str] = {}
    """Your headers, where they differ from ours."""
    date_format: DateFormat | None = None
    """As for a dataset. Default: the dataset's."""
    bad_rows: Literal["stop", "reject"] = "stop"
    """Whether a row that cannot be used stops the run, or is listed in `rejected_rows` and left out."""
    encoding: Encoding = None
    sheet: str | None = None
    """The sheet to read, where several in a workbook have the columns."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        self.check_source()
        return self


class MayPredictOutcome(Section):
    outcome: str | None = None
    """The outcome that it predicts, in place of the next visit. Its one label is named after that."""
    threshold: float | None = Field(default=None, gt=0, lt=1)
    """For an outcome: the probability from which the model counts as saying yes. Default: the share of true labels,
    to one digit."""

    @model_validator(mode="after")
    def _threshold_needs_an_outcome(self) -> Self:
        if self.threshold and not self.outcome:
            raise ValueError("`threshold` applies to a model of an outcome; add `outcome`, or remove it")
        return self
