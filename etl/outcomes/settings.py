"""The `[outcomes.NAME]` section."""

from typing import Literal, Self

from pydantic import Field, model_validator

from attendb.etl.study.base import StudyPath
from attendb.etl.tables.settings import FileOrQuery
from attendb.etl.visits.settings import DateFormat

Period = Literal["year", "quarter", "month"]


class TimedTable(FileOrQuery):
    """The keys of a table whose rows name a patient and a time."""

    date_format: DateFormat | None = None
    """As for a dataset. Default: the dataset's."""


class OutcomeTable(TimedTable):
    """What became of patients, such as a readmission: a label for each time at which a model is to be asked."""

    dataset: str | None = None
    """The dataset of visits that has their histories. Leave it out if only tables of scores predict the outcome."""
    path: StudyPath | None = None
    """A file, a folder or a glob, with `patient_id`, `prediction_time` (or `age_days`), `label` and, if you have it,
    `event_time`."""
    columns: dict[Literal["patient_id", "prediction_time", "age_days", "label", "event_time"], str] = {}
    """Your headers, where they differ from ours."""
    groups: list[str] = Field(default=[], max_length=20)
    """Further columns of the table, such as `ward`, by which scores are split. They belong to the label, so a patient
    may be in several."""
    period: Period | None = None
    """The calendar periods by which scores are split. Default: the finest that has enough outcomes."""
    event: Literal["visit", "death"] | list[str] | None = None
    """In place of a table, ask at the end of each visit whether this follows: another visit, death, or one of a
    list of codes."""
    within_days: int | None = Field(default=None, gt=0, le=50_000)
    """How soon after the visit's end the `event` must come."""

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if self.event is None and self.within_days is None:
            self.check_source()
        elif not (self.event and self.within_days and self.dataset):
            raise ValueError("labels from the visits need `dataset`, `event` and `within_days`")
        elif other := sorted(self.model_fields_set - {"dataset", "event", "within_days", "period"}):
            raise ValueError(f"`{other[0]}` is for a table of labels, and `event` takes its place. Keep one")
        taken = {"period", "predicted risk", *(("sex", "age") if self.dataset else ())}
        for name in taken.intersection(map(str.lower, self.groups)):
            raise ValueError(f"groups: scores are split by `{name}` already. Name only further columns")
        return self
