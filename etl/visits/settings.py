"""The study's settings for a dataset of patient histories."""

from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from attendb.etl.study.base import StudyPath
from attendb.etl.tables.dates import ORDERS
from attendb.etl.tables.settings import FileOrQuery
from attendb.etl.tables.values import NULL_WORDS
from attendb.etl.visits.events import PREFIXES, Kind, OtherKind

Format = Literal["visits", "mimic", "synpuf", "omop", "meds", "synthea", "fhir", "delphi"]
"""Each is read by the module of that name in `formats`."""

VisitColumn = Literal[
    "patient_id", "code", "date", "age_days", "age_years", "visit_id", "birth_date", "sex", "icd_version",
    "end_date", "event_date", "death_date", "kind", "value", "unit", "label",
]  # fmt: skip

_FORMAT_OF_KEY = {
    **dict.fromkeys(("columns", "code_separator", "sheet"), "visits"),
    **dict.fromkeys(("url", "query", "password_env", "timeout", "allow_unencrypted"), "visits"),
    **dict.fromkeys(("omop_codes", "condition_types", "condition_statuses"), "omop"),
    **dict.fromkeys(("code_prefixes", "event_prefixes", "birth_code", "sex_prefix"), "meds"),
    "code_system": "fhir",
    "labels": "delphi",
}


def _groups(names: list[str]) -> list[str]:
    if taken := {"sex", "age", "patient_id", "code"} & {name.lower() for name in names}:
        raise ValueError(f"`{taken.pop()}` is known already; name only further columns")
    return list(dict.fromkeys(names))


def _kinds(kinds: list[Kind]) -> list[Kind]:
    return sorted(set(kinds))


def _date_format(value: str) -> str:
    if value not in (*ORDERS, "excel", "sas") and "%" not in value:
        raise ValueError(
            'write "day-first", "month-first", "year-first", "excel", "sas" or a pattern like "%y%m%d"'
        )
    return value


DateFormat = Annotated[str, AfterValidator(_date_format)]


class VisitsDataset(FileOrQuery):
    """Patient histories: which diagnoses, procedures, drugs and labs each patient had, and when."""

    holds: ClassVar[str] = "visits"

    format: Format
    """`visits` for a table of your own, or the name of a standard layout."""
    path: StudyPath | None = None
    """For `visits`, a file, a folder of files or a glob. For a standard layout, its folder."""
    events: Annotated[list[Kind], AfterValidator(_kinds)] = Field(default=["diagnoses"], min_length=1)
    """The kinds to load, from `visits`, `meds`, `mimic` or `omop`. With any but diagnoses, a visit is a day."""
    codes: Literal["icd10", "icd9", "verbatim"] = "icd10"
    """The tokens of diagnoses: ICD-10 categories, ICD-9 categories, or the codes as written. The other ICD
    version is mapped. For `synthea`, `fhir`, `delphi` and OMOP concept ids the default is `verbatim`."""
    icd_version: Literal[9, 10] | None = None
    """The ICD version of the input, for rows that do not give their own. Unset, each code's shape decides,
    and the load stops to ask if both versions occur and a code could be of either."""
    date_format: DateFormat | None = None
    """How to read dates that a file leaves open: `day-first`, `month-first` or `year-first` for 01/02/20, `excel` or
    `sas` for day numbers, or a pattern such as `%y%m%d`."""
    splits: StudyPath | None = None
    """A table of `patient_id` and `split` (train, dev or test). Whoever it leaves out is in no split. For `meds` the
    default is its own. Without one, a model that is trained here draws its own."""
    split_column: str | None = None
    """In place of `splits`: the column that has each patient's split, in any table of the dataset or in its query."""
    groups: Annotated[list[str], AfterValidator(_groups)] = Field(default=[], max_length=20)
    """Further columns about the patient, such as `site`, by which recall and false alarms are split. They may
    stand in any table of the dataset, or in `splits`."""
    columns: dict[VisitColumn, str | list[str]] = Field(default_factory=dict)
    """Your headers, where they differ from ours. For a wide table, `code = "dx"` takes dx1, dx2 and so on,
    and `code = ["main", "other*"]` takes what each name or pattern matches."""
    code_separator: str | None = Field(default=None, min_length=1)
    """What stands between the codes, where one cell holds several."""
    missing: list[str] | None = None
    """All that the tables write for an empty cell, such as `["NA", "-"]`. Unset: `NA`, `NULL`, `NaN`, `.` and the
    like. With `[]`, only an empty cell is one."""
    omop_codes: Literal["source", "concept"] = "source"
    """For `omop`: read `condition_source_value`, or the standard `condition_concept_id`."""
    condition_types: list[int] | None = Field(default=None, min_length=1)
    """For `omop`: the values of `condition_type_concept_id` to keep, such as 32821 for billing records.
    Unset, all are kept."""
    condition_statuses: list[int] | None = Field(default=None, min_length=1)
    """For `omop`: the values of `condition_status_concept_id` to keep, with 0 for none. Unset, all are kept but
    those that are ruled out or yet to be diagnosed."""
    code_prefixes: list[str] = Field(
        default=["DIAGNOSIS//", "ICD9/", "ICD9CM/", "ICD10/", "ICD10CM/", "ICD10GM/"], min_length=1
    )
    """For `meds`: how the codes of the events that are diagnoses start."""
    event_prefixes: dict[OtherKind, list[str]] = {}
    """For `meds`: how the codes of `procedures`, `drugs` or `labs` start, where that is not `PROCEDURE//`,
    `MEDICATION//` or `LAB//`."""
    birth_code: str | None = None
    """For `meds`: the code of the birth event. Unset: `MEDS_BIRTH`, `DOB` and the like."""
    sex_prefix: str | None = None
    """For `meds`: what stands before the sex in its event's code. Unset: `GENDER//`, `SEX/` and the like."""
    code_system: str | None = None
    """For `fhir`: the system to take where a condition has several codings. Unset, ICD if `codes` asks
    for it, otherwise the first. With `icd_version`, it declares that system to be ICD."""
    labels: StudyPath | None = None
    """For `delphi`: its labels.csv, which names the tokens."""

    @property
    def nulls(self) -> list[str]:
        return list(NULL_WORDS) if self.missing is None else self.missing

    @property
    def other_kinds(self) -> list[OtherKind]:
        """Those to load beside diagnoses. Delphi's tokens have no kinds."""
        return [kind for kind in PREFIXES if kind in self.events and self.format != "delphi"]

    @model_validator(mode="before")
    @classmethod
    def _default_codes(cls, settings: Any) -> Any:
        given = settings if isinstance(settings, dict) else {}
        no_icd = given.get("format") in ("synthea", "fhir", "delphi") or given.get("omop_codes") == "concept"
        return {"codes": "verbatim", **given} if no_icd else settings

    @model_validator(mode="after")
    def _fits_format(self) -> Self:
        for key, owner in _FORMAT_OF_KEY.items():
            default = type(self).model_fields[key].get_default(call_default_factory=True)
            if owner != self.format and getattr(self, key) != default:
                raise ValueError(f'{key} is a setting of format "{owner}"; remove it')
        if self.path is None and self.format != "visits":
            raise ValueError("give a path")
        self.check_source()
        if self.splits and self.split_column:
            raise ValueError("give `splits` or `split_column`, not both")
        if self.format == "delphi" and (self.labels is None or self.codes != "verbatim"):
            raise ValueError('add labels = "labels.csv", and leave `codes` out: every token is kept as it is')
        if self.other_kinds and self.format in ("synpuf", "synthea", "fhir"):
            raise ValueError(
                f'format "{self.format}" is read for diagnoses alone. Remove `events`, or export the data as a table'
            )
        for kind, prefix in PREFIXES.items() if self.codes != "verbatim" else ():
            if any(given.startswith(prefix.rstrip("/")) for given in self.code_prefixes):
                raise ValueError(
                    f'code_prefixes is for diagnoses, and {prefix} are none. Write events = ["diagnoses", "{kind}"]'
                )
        if self.omop_codes == "concept" and self.codes != "verbatim":
            raise ValueError('concept ids are not ICD codes; set codes = "verbatim"')
        for name, header in self.columns.items():
            if not header or (name != "code" and not isinstance(header, str)):
                raise ValueError(f"columns.{name} takes one header; only columns.code takes a list")
        return self
