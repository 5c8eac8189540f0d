"""Where a format's rows wait until every file has been read. Each distinct code and date is kept once."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeVar

import polars as pl

from attendb.errors import InputError
from attendb.etl.runs.ahead import ahead
from attendb.etl.tables.bad_rows import BadRows, Source, Table
from attendb.etl.tables.table import scan_table
from attendb.etl.tables.values import NO_TEXT, ROUNDED_ID, require
from attendb.etl.visits.columns import SCHEMA, staged_form
from attendb.etl.visits.measures import with_age, with_results
from attendb.etl.visits.piles import Piles, stacked
from attendb.etl.visits.settings import VisitsDataset
from attendb.models.progress import Progress, silent

T = TypeVar("T", bound=Table)
Names = Collection[str]
"""Of columns. A dict also gives their headers."""
Staged = Literal["diagnoses", "events", "encounters", "patients"]

MAX_CELL = 1000
"""Bytes in an id, a code or a date."""
MAX_CODES = 1_000_000
"""Distinct codes in a dataset. SNOMED CT has about 370,000."""
MAX_HISTORY, MAX_EVENTS = 200_000, 2_000_000
"""Rows of one patient, of diagnoses alone and with other kinds. More than that is an id that stands for many people,
such as `unknown`."""

UNUSED = "rows of visits or patients without a diagnosis"
UNDATED = "rows without a date"
UNREAD = "lab results not read"
DEATH = "death"
"""The `kind` of a staged row that dates one."""

_SPELLING = pl.Schema({"code": pl.String(), "icd_version": pl.Int8(), "kind": pl.String()})
_CODES = pl.Schema({**_SPELLING, "key": pl.UInt64(), "source": pl.Int32(), "line": pl.Int64()})
_DATES = ["date", "birth", "birth_date"]


@dataclass
class Staging:
    """Takes frames with `_row` and these columns, of which only the first two of each table are needed:

    diagnoses: patient_id, code (one, or a list), label, icd_version, and those of encounters and patients
    events: the same with kind and value, and a `code` that is its token
    encounters: patient_id, visit_id, date, age_days or age_years, which prevail over its diagnoses' own; end_date
    patients: patient_id, birth, sex, death

    An event may also have a `noted_date`, at which it was recorded, and `is_start`, if its date is only its visit's.

    Every row that is read ends in `counts`: as `rows kept`, or under a reason that starts with `rows`.
    """

    dataset: VisitsDataset
    tables: Sequence[Table]
    """Its `source_files`, or the rows of its query."""
    folder: Path
    """For working files."""
    for_outcomes: bool = False
    memory_limit: str = "1GB"
    progress: Progress = silent

    counts: Counter[str] = field(default_factory=Counter)
    labels: dict[str, str] = field(default_factory=dict)
    """Names for codes from a vocabulary that came with the data."""
    sources: list[str] = field(default_factory=list)
    unused: dict[str, None] = field(default_factory=dict)
    """The headers of the columns that were not read."""
    passed_over: list[Path] = field(default_factory=list)
    if_unused: dict[int, str] = field(default_factory=dict)
    """The error for each source that was taken for visits or patients, until a diagnosis refers to it."""
    has: set[str] = field(default_factory=set)
    """The tables that have rows; `visit_id` and `label` if any row has one; `stays` if the source lists visits."""
    codes: pl.DataFrame = field(default_factory=_CODES.to_frame)
    """Each code as written, with its key and the first row that has it. A diagnosis has no `kind`."""
    dates: dict[tuple[str, str], pl.DataFrame] = field(default_factory=dict)
    """The same for each file and kind of date, as `read_days` takes them."""
    clocks: list[pl.DataFrame] = field(default_factory=list)
    """For each series of each batch, by how many its midnights outnumber its other times."""

    def __post_init__(self) -> None:
        self.timed = self.for_outcomes or bool(self.dataset.other_kinds)
        """Only a timed load reads when visits end."""
        self.loose_dates = self.dataset.format == "fhir"
        """Whether the format allows a diagnosis to have only a year or a month, or no date at all."""
        self.bad_rows = BadRows(self.dataset.bad_rows)
        self.rows = Piles(self.folder / "rows", "patient_id")
        self.rejected = Piles(self.folder / "rejected", "row")

    def each(self, paths: Sequence[T]) -> Iterator[T]:
        for done, path in enumerate(paths):
            self.progress("files", done, len(paths))
            yield path
        self.progress("files", len(paths), len(paths))

    def scan(
        self, paths: Sequence[T], required: Names, optional: Names = (), fill: bool = True, **options: Any
    ) -> Iterator[tuple[T, pl.DataFrame]]:
        """Batches of these tables, as `scan_table` gives them. With `fill`, an absent column comes as nulls."""
        for key, names in (("columns", required), ("usual", optional)):
            options |= {key: names} if isinstance(names, dict) else {}
        options |= {"encoding": self.dataset.encoding, "nulls": self.dataset.nulls, "typed": _DATES}
        filled = dict.fromkeys([*required, *optional]) if fill else {}
        unread = BadRows(self.dataset.bad_rows)  # the reading thread's own
        for path in self.each(paths):
            found = scan_table(path, [*required], [*optional], bad_rows=unread, unused=self.unused, **options)
            for frame, rejected in ahead((frame, unread.take()) for frame in found):
                self.counts["rows read"] += len(frame) + len(rejected)
                self.keep_rejected(rejected)
                yield path, frame.with_columns(NO_TEXT.alias(name) for name in filled if name not in frame)

    def leave_out(self, frame: pl.DataFrame, unwanted: pl.Expr, item: str) -> pl.DataFrame:
        """The frame less the rows that are of no use to us, which are counted as `item`."""
        kept = frame.filter(~unwanted.fill_null(True))
        if len(kept) < len(frame):
            self.counts[item] += len(frame) - len(kept)
        return kept

    def source(self, source: Source) -> int:
        if str(source) not in self.sources:
            self.sources.append(str(source))
        return self.sources.index(str(source))

    def add(self, table: Staged, source: Source, frame: pl.DataFrame) -> None:
        coded = table in ("diagnoses", "events")
        self.source(source)
        if frame.is_empty():
            return
        if coded:
            frame = require(self.with_a_code(frame, source), "patient_id", source, self.bad_rows)
        else:
            keys = ["patient_id", "visit_id"] if table == "encounters" else ["patient_id"]
            frame = self.leave_out(frame, pl.any_horizontal(pl.col(keys).is_null()), UNUSED)
        frame = with_age(frame, source, self.bad_rows)
        if "value" in frame:
            frame, unread = with_results(frame, source, self.bad_rows)
            self.counts[UNREAD] += unread
        lengths = [pl.col(pl.String).exclude("label").str.len_bytes()]
        lengths += [pl.col(pl.List(pl.String)).list.eval(pl.element().str.len_bytes()).list.max()]
        reason = f"an id, code or date is longer than {MAX_CELL} bytes, the limit. Check the columns"
        frame = self.bad_rows.sift(frame, pl.max_horizontal(lengths) > MAX_CELL, source, reason)
        if any(ids.str.contains("+", literal=True).any() for ids in frame.select("^.*_id$")):
            rounded = pl.any_horizontal(pl.col("^.*_id$").str.contains(ROUNDED_ID))
            reason = "an id was saved as a rounded number, like 1.23457E+17, and may be another's"
            frame = self.bad_rows.sift(frame, rounded, source, f"{reason}. Export ids as text")
        frame = frame.with_columns(counted=True)
        if coded and frame["code"].dtype != pl.String:
            frame = frame.with_row_index("place").explode("code")
            frame = frame.with_columns(counted=pl.col("place").is_first_distinct())
        self._stage(table, source, frame.with_columns(is_start=True) if table == "encounters" else frame)
        if len(frame):
            self.has |= {table, "stays"} if table == "encounters" else {table}
        self.keep_rejected()

    def mention(self, source: Source, frame: pl.DataFrame) -> None:
        """Rows that are left out, but may tell of a patient or a visit. A fault in them is none of ours."""
        if self.timed and len(frame):
            frame = frame.drop("code", "kind", "value", "label", "icd_version", strict=False)
            frame = frame.drop_nulls("patient_id").unique(pl.exclude("_row"), keep="first")
            self._stage("patients", source, with_age(frame, source, BadRows("reject")))

    def add_deaths(self, source: Source, frame: pl.DataFrame) -> None:
        """patient_id with a date or age_days, from rows that are counted elsewhere."""
        if self.for_outcomes and len(frame):
            self._stage("patients", source, frame.unique(pl.exclude("_row")).with_columns(kind=pl.lit(DEATH)))

    def _stage(self, table: Staged, source: Source, frame: pl.DataFrame) -> None:
        if "death" in frame:
            self.add_deaths(source, frame.drop_nulls("death").select("_row", "patient_id", date="death"))
        number = self.source(source)
        frame = staged_form(frame, table, self.timed).with_columns(source=pl.lit(number, pl.Int32))
        frame = frame.select(column for column in frame if column.count())
        if frame.is_empty():
            return
        for name in {"day", "birth", "end_day", "noted_day"}.intersection(frame.columns):
            frame = frame.with_columns(self._date_keys(frame[name], frame["line"], number))
        self.has |= {"visit_id", "label"}.intersection(frame.columns)
        if "code" in frame:
            frame = frame.with_columns(code=self.code_keys(frame))
        if "series" in frame:
            frame = frame.with_columns(pl.col("series").hash(number))
        if self.timed and any(name.endswith("micros") for name in frame.columns):
            lead = (pl.col("^.*micros$") == 0).cast(pl.Int64) * 2 - 1
            at_midnight = (pl.col("micros") == 0).sum() if "code" in frame and "micros" in frame else 0
            self.clocks.append(frame.group_by(key="series").agg(lead.sum(), n_events=at_midnight))
        self.rows.add(frame.select(pl.col(name).cast(kind) for name, kind in SCHEMA.items() if name in frame))

    def _date_keys(self, days: pl.Series, lines: pl.Series, source: int) -> pl.Series:
        """A date is read with the others of its file. One in ISO form means the same in all files."""
        first = days.hash().arg_unique()
        texts, is_birth = days[first].cast(pl.String), days.name == "birth"
        file = "" if texts.str.contains(r"^.{4}-..-..$").all() else self.sources[source]
        kind = "birth" if is_birth else "onset" if self.loose_dates else "date"
        keys = days.hash(2 * (source + 1 if file else 0) + is_birth).set(days.is_null(), None)
        found = pl.select(key=keys[first], line=lines[first], text=texts)
        found = found.with_columns(file=pl.lit(file), kind=pl.lit(kind))
        known = pl.concat([self.dates.get((file, kind), found.clear()), found.drop_nulls()])
        self.dates[file, kind] = known[known["key"].arg_unique()]
        return keys

    def code_keys(self, rows: pl.DataFrame) -> pl.Series:
        """Keep the codes of these rows, and return their keys."""
        spelled = rows.select(pl.col(name).cast(kind) for name, kind in _SPELLING.items() if name in rows)
        spelled = spelled.match_to_schema(_SPELLING, missing_columns="insert")
        keys = spelled.hash_rows()
        found = spelled.with_columns(keys.alias("key"), rows["source"], rows["line"].cast(pl.Int64))
        known = pl.concat([self.codes, found[keys.arg_unique()]])
        self.codes = known[known["key"].arg_unique()]
        if len(self.codes) > MAX_CODES:
            raise InputError(
                f"{self.sources[rows['source'][0]]} has more than {MAX_CODES:,} distinct codes, the limit. "
                "Check that the code column holds codes."
            )
        return keys

    def with_a_code(self, frame: pl.DataFrame, source: Source) -> pl.DataFrame:
        code = pl.col("code")
        if is_list := frame["code"].dtype != pl.String:
            frame = frame.with_columns(code.list.drop_nulls())
        empty = code.list.len() == 0 if is_list else code.is_null()
        self.mention(source, frame.filter(empty))
        return self.leave_out(frame, empty, "rows without a code")

    def keep_rejected(self, rejected: pl.DataFrame | None = None) -> None:
        """Store and count these rows, or else those that were rejected since the last call."""
        rejected = self.bad_rows.take() if rejected is None else rejected
        self.rejected.add(rejected)
        self.counts.update({"rows rejected": len(rejected)} if len(rejected) else {})

    def whole_patients(self, rows: Piles) -> Iterator[pl.DataFrame]:
        """Use up staged rows, in batches that have all the rows of their patients."""
        most, total = MAX_EVENTS if self.dataset.other_kinds else MAX_HISTORY, len(rows)
        for done, share in enumerate(rows.shares()):
            self.progress("batches of patients", min(done, total - 1), total)
            parts: list[pl.DataFrame] = []
            for part in share:
                parts.append(part)
                if sum(map(len, parts)) > most:
                    parts = [stacked(parts)]
                    if len(long := parts[0].filter(pl.len().over("patient_id") > most)):
                        raise InputError(
                            f"{self.locate(long)}: this patient has more than {most:,} rows, the limit. "
                            "Check that the id column tells patients apart."
                        )
            yield stacked(parts).match_to_schema(SCHEMA, missing_columns="insert")
        self.progress("batches of patients", total, total)

    def locate(self, rows: pl.DataFrame) -> str:
        """The file and row of the first of these."""
        return f"{self.sources[rows['source'][0]]}, row {rows['line'][0]}"
