"""The OMOP Common Data Model: a visit is a visit occurrence, or a day for conditions that have none."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from attendb.etl.tables.bad_rows import BadRows
from attendb.etl.tables.dates import split_clock
from attendb.etl.tables.table import scan_table
from attendb.etl.tables.values import as_id
from attendb.etl.visits.cautions import AT_THEIR_DRAW
from attendb.etl.visits.events import OtherKind, token
from attendb.etl.visits.folders import Tables, find_tables
from attendb.etl.visits.icd import NOT_ICD, possible_versions, system_version
from attendb.etl.visits.measures import result
from attendb.etl.visits.piles import Piles, stacked
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staging

_EVENTS = {  # the table, and how its columns of codes and of dates start
    "procedures": ("procedure_occurrence", "procedure", "procedure"),
    "drugs": ("drug_exposure", "drug", "drug_exposure_start"),
    "labs": ("measurement", "measurement", "measurement"),
}
_CONCEPT = ["concept_id", "vocabulary_id", "concept_code", "concept_name"]
_SOURCE, _STATUS = "condition_source_concept_id", "condition_status_concept_id"
_TO_BE_DIAGNOSED = "32892"  # "Condition to be diagnosed by procedure": the reason for a test, not its result
_VOID = r"(?i)\b(rul(ed?|ing)[\W_]*out|refuted|excluded|cancell?ed|deleted|in[\W_]error)\b|^r/o$"
_OPERATORS = {"4171756": "<", "4171754": "<=", "4172704": ">", "4171755": ">="}
_BILLING = ["32810", "32821"]  # the type concepts "Claim" and "EHR billing record"
_TYPE = "procedure_type_concept_id"
_RESULT_CONCEPTS = ["unit_concept_id", "value_as_concept_id"]
_RESULT = ["operator_concept_id", "value_as_number", "value_source_value", "unit_source_value"]
_IDS = {
    "patient_id": pl.col("person_id"),
    "visit_id": pl.col("visit_occurrence_id").replace({"0": None, "-1": None}),
}
_SEXES = {"8507": "M", "8532": "F", "45880669": "M", "45878463": "F"}  # the last two are answers in All of Us


def tables(dataset: VisitsDataset) -> Tables:
    needed = ["condition_occurrence" if kind == "diagnoses" else _EVENTS[kind][0] for kind in dataset.events]
    return find_tables(dataset, needed, ["visit_occurrence", "person", "concept", "death"])


def _time(frame: pl.DataFrame, stem: str) -> pl.Series:
    """The datetime, if it is of the date's day: it may be a placeholder such as 1900-01-01.

    By OMOP's convention, midnight stands for a time that is not known.
    """
    names = [f"{stem}_date", f"{stem}_datetime"]
    pairs = frame.select(names).unique()
    days = [split_clock(cells)["day"].str.replace_all(r"\D", "") for cells in pairs]
    chosen = pairs[names[1]].zip_with((days[0] == days[1]).fill_null(days[0].is_null()), pairs[names[0]])
    clock = split_clock(chosen)
    pairs = pairs.with_columns(time=chosen.zip_with(clock["micros"].fill_null(0) // 10**6 > 0, clock["day"]))
    return frame.select(names).join(pairs, names, "left", nulls_equal=True, maintain_order="left")["time"]


def _read_deaths(paths: list[Path], staging: Staging) -> None:
    for path, frame in staging.scan(paths, ["person_id"], ["death_date", "death_datetime"]):
        frame = frame.select("_row", patient_id="person_id", date=_time(frame, "death"))
        staging.add_deaths(path, frame)
        staging.counts["rows of deaths"] += len(frame)


def _read_people(paths: list[Path], staging: Staging) -> None:
    parts = ["year_of_birth", "month_of_birth", "day_of_birth"]
    sexes = ["sex_at_birth_concept_id", "gender_concept_id"]
    optional = [*parts[1:], "birth_datetime", "death_datetime", *sexes, "gender_source_value"]
    year, month, day = (pl.col(name).replace("0", None).str.zfill(2) for name in parts)
    is_of_year = pl.col("birth_datetime").str.contains(year.fill_null(""), literal=True)
    to_month, moment = year + "-" + month, pl.when(is_of_year).then("birth_datetime")
    birth = pl.coalesce(to_month + "-" + day, moment, to_month, year)
    sex = pl.coalesce(
        *(pl.col(name).replace_strict(_SEXES, default=None, return_dtype=pl.String) for name in sexes),
        pl.col("gender_source_value").str.extract("(?i)^(f|m|female|male)$"),
    )
    for path, frame in staging.scan(paths, ["person_id", parts[0]], optional):
        whole = frame.with_columns(as_id(frame[name]) for name in parts)
        people = whole.select("_row", patient_id="person_id", birth=birth, sex=sex, death="death_datetime")
        staging.add("patients", path, people)


def _read_visits(paths: list[Path], staging: Staging) -> None:
    ids, day, moment = ["person_id", "visit_occurrence_id"], "visit_start_date", "visit_start_datetime"
    optional = [moment, "visit_end_date", "visit_end_datetime"]
    for path, frame in staging.scan(paths, [*ids, day], optional, otherwise=[[*ids, moment]]):
        ends = {"end_date": _time(frame, "visit_end")} if staging.timed else {}
        visits = frame.select("_row", patient_id=ids[0], visit_id=ids[1], date=_time(frame, "visit_start"))
        staging.add("encounters", path, visits.with_columns(**ends))


def _look_up(paths: list[Path], key: str, others: list[str], staging: Staging) -> Iterator[pl.DataFrame]:
    """Rows that are only consulted. A faulty one is passed over, for a concept that is not found is counted."""
    encoding = staging.dataset.encoding
    for path in staging.each(paths):
        yield from scan_table(path, [key], others, bad_rows=BadRows("reject"), encoding=encoding)


def _concepts(paths: list[Path], concepts: list[Path], staging: Staging, ids: list[str]) -> pl.DataFrame:
    """Those of the vocabulary's millions that the columns `ids` use, with the ICD version of each."""
    used: set[str] = set()
    for frame in _look_up(paths, "person_id", ids, staging) if concepts else ():
        used.update(*(frame[name].drop_nulls().unique() for name in ids if name in frame))
    wanted = pl.col("concept_id").is_in(pl.Series(list(used - {"0"}), dtype=pl.String).implode())
    found = [frame.filter(wanted) for frame in _look_up(concepts, _CONCEPT[0], _CONCEPT[1:], staging)]
    table = stacked([pl.DataFrame(schema=dict.fromkeys(_CONCEPT, pl.String)), *found]).select(_CONCEPT)
    versions = [name and system_version(name) for name in table["vocabulary_id"]]
    table = table.with_columns(version=pl.Series(versions, dtype=pl.Int8)).unique("concept_id", keep="first")
    # A hospital's own vocabulary may hold ICD codes. Then their shapes decide.
    dotted = pl.col("concept_code").str.contains(r"^[A-Z]\d\d\.\d+$").any().over("vocabulary_id")
    return table.with_columns(version=pl.when(~dotted | (pl.col("version") != NOT_ICD)).then("version"))


def _wanted(frame: pl.DataFrame, concepts: pl.DataFrame, staging: Staging) -> pl.DataFrame:
    dataset = staging.dataset
    if dataset.condition_types:
        kept = pl.col("condition_type_concept_id").is_in([str(kind) for kind in dataset.condition_types])
        frame = staging.leave_out(frame, ~kept, "rows of other condition types")
    if dataset.condition_statuses:
        kept = pl.col(_STATUS).fill_null("0").is_in([str(status) for status in dataset.condition_statuses])
        return staging.leave_out(frame, ~kept, "rows of other condition statuses")
    statuses = [_TO_BE_DIAGNOSED, *concepts.filter(pl.col("concept_name").str.contains(_VOID))["concept_id"]]
    void = pl.col(_STATUS).is_in(statuses) | pl.col("condition_status_source_value").str.contains(_VOID)
    return staging.leave_out(frame, void.fill_null(False), "rows ruled out or yet to be diagnosed")


def _code(dataset: VisitsDataset) -> dict[str, pl.Expr]:
    if dataset.omop_codes == "concept":
        return {"code": pl.col("condition_concept_id").replace("0", None)}  # 0 is "no matching concept"
    value, listed, version = pl.col("condition_source_value"), pl.col("concept_code"), pl.col("version")
    if dataset.codes == "verbatim":
        return {"code": pl.coalesce(value, listed)}
    # Some exports put a SNOMED concept beside an ICD code. That concept says nothing about the code.
    beside = (version == NOT_ICD) & pl.col("vocabulary_id").is_in(["SNOMED"]) & ~listed.eq_missing(value)
    return {
        "code": pl.coalesce(pl.when(version != NOT_ICD).then(listed), value, listed),
        "icd_version": pl.when(~(beside & value.is_not_null())).then(version),
    }


def _read_conditions(paths: list[Path], concepts: pl.DataFrame, staging: Staging) -> None:
    dataset = staging.dataset
    code = "condition_concept_id" if dataset.omop_codes == "concept" else "condition_source_value"
    day, moment = "condition_start_date", "condition_start_datetime"
    always = ["person_id"] + ["condition_type_concept_id"] * bool(dataset.condition_types)
    always += [_STATUS] * bool(dataset.condition_statuses)
    codes = [code, _SOURCE] if len(concepts) and dataset.omop_codes == "source" else [code]
    required, *otherwise = ([*always, when, what] for what in codes for when in (day, moment))
    optional = [moment, "visit_occurrence_id", _SOURCE, _STATUS, "condition_status_source_value"]
    for path, batch in staging.scan(paths, required, optional, otherwise=otherwise):
        frame = _wanted(batch, concepts, staging)
        frame = frame.join(concepts.rename({"concept_id": _SOURCE}), _SOURCE, "left", maintain_order="left")
        if len(concepts):
            lost = frame.filter(pl.col(_SOURCE) != "0", pl.col("vocabulary_id").is_null())
            staging.counts["diagnoses whose source concept is not listed"] += len(lost)
        date = _time(frame, "condition_start")
        staging.add("diagnoses", path, frame.select("_row", **_IDS, date=date, **_code(dataset)))


def _chosen(dataset: VisitsDataset, written: str, concept: str) -> pl.Expr:
    """Either stands in for the other."""
    both = [pl.col(written), pl.col(concept).replace("0", None)]
    return pl.coalesce(both if dataset.omop_codes == "source" else both[::-1])


def _lab(dataset: VisitsDataset, code: pl.Expr) -> dict[str, pl.Expr]:
    """The token and the value. A result that is a concept and no number takes the unit's place in the token."""
    sign = pl.col("operator_concept_id").replace_strict(_OPERATORS, default="", return_dtype=pl.String)
    text, concept = pl.col("value_source_value"), pl.col("value_as_concept_id").replace("0", None)
    value = result(sign + pl.col("value_as_number"), text)
    as_written = text.is_not_null() & (dataset.omop_codes == "source")
    concept = pl.when(pl.col("value_as_number").is_null(), ~as_written).then(concept)
    unit = pl.coalesce(concept, _chosen(dataset, "unit_source_value", "unit_concept_id"))
    return {"code": token(pl.lit("labs"), code, unit), "value": pl.when(concept.is_null()).then(value)}


def _read_events(kind: OtherKind, found: Tables, staging: Staging) -> None:
    dataset, (table, stem, when) = staging.dataset, _EVENTS[kind]
    paths, concept, written = found[table], f"{stem}_concept_id", f"{stem}_source_value"
    names = _concepts(paths, found["concept"], staging, [concept, *_RESULT_CONCEPTS])
    names = names.select("concept_id", label="concept_name").drop_nulls()
    staging.labels.update((f"//{concept_id}", name) for concept_id, name in names.iter_rows())
    code, times = _chosen(dataset, written, concept), [f"{when}_date", f"{when}_datetime"]
    required, *otherwise = (["person_id", time, what] for what in (concept, written) for time in times)
    optional = [times[1], written, "visit_occurrence_id", _TYPE, *_RESULT_CONCEPTS, *_RESULT]
    columns = _lab(dataset, code) if kind == "labs" else {"code": token(pl.lit(kind), code)}
    for path, batch in staging.scan(paths, required, optional, otherwise=otherwise):
        frame = batch.join(names, left_on=concept, right_on="concept_id", how="left", maintain_order="left")
        date, billed = _time(frame, when), frame[_TYPE].is_in(_BILLING).fill_null(False)
        if billed.any():  # a bill's clock is not the procedure's
            date = split_clock(date)["day"].zip_with(billed, date)
        events = frame.select("_row", "label", **_IDS, **columns, date=date, kind=pl.lit(kind))
        staging.add("events", path, events)
        staging.counts[AT_THEIR_DRAW] += len(frame) if kind == "labs" else 0


def _take_versions_from_visits(staging: Staging) -> None:
    """A visit is coded in one version of ICD. So a code that could be of either takes that of the visit's others."""
    given = pl.col("icd_version")
    shapes = [[] if kind else possible_versions(code) for code, kind in staging.codes["code", "kind"].rows()]
    possible = pl.Series(shapes, dtype=pl.List(pl.Int8))
    codes = staging.codes.select(
        given,
        written="code",
        code="key",
        is_open=given.is_null() & (possible.list.len() == 2),
        known=pl.coalesce(given, pl.when(possible.list.len() == 1).then(possible.list.first())),
    )
    if not codes["is_open"].any():
        return
    staged, staging.rows = staging.rows, Piles(staging.folder / "versioned", "patient_id")
    staging.codes = staging.codes.clear()
    visit, known = pl.coalesce("visit_id", pl.col("day").cast(pl.String)), pl.col("known")
    agreed = pl.when(pl.col("is_open").any() & (known.min() == known.max())).then(known.min())
    version = pl.when(visit.is_not_null(), pl.col("kind").is_null()).then(agreed.over("patient_id", visit))
    for rows in staging.whole_patients(staged):
        staging.rows.add(rows.filter(pl.col("code").is_null()))
        coded = rows.join(codes, "code", maintain_order="left")
        keys = staging.code_keys(coded.with_columns(given.fill_null(version), code="written"))
        staging.rows.add(coded.select(rows.columns).with_columns(code=keys))


def read(dataset: VisitsDataset, staging: Staging) -> None:
    found = tables(dataset)
    conditions = found.get("condition_occurrence", [])
    concepts = _concepts(conditions, found["concept"], staging, [_SOURCE, _STATUS, "condition_concept_id"])
    _read_people(found["person"], staging)
    _read_visits(found["visit_occurrence"], staging)
    _read_deaths(found["death"] if staging.for_outcomes else [], staging)
    _read_conditions(conditions, concepts, staging)
    for kind in dataset.other_kinds:
        _read_events(kind, found, staging)
    if dataset.omop_codes == "concept":
        staging.labels.update(concepts.select("concept_id", "concept_name").iter_rows())
    if dataset.codes != "verbatim" and dataset.icd_version is None:
        _take_versions_from_visits(staging)
