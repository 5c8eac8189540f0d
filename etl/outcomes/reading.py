"""An outcome's labels: from a table, in the MEDS schema or as a person would write it, or else from the visits."""

from collections.abc import Sequence

import polars as pl

from attendb.errors import InputError
from attendb.etl.outcomes.codes import tokens_of
from attendb.etl.outcomes.scores import HEADERS
from attendb.etl.outcomes.settings import OutcomeTable
from attendb.etl.outcomes.times import Clock, TimedRows, sift_across
from attendb.etl.runs import SQL, Unit
from attendb.etl.tables.bad_rows import BadRows, Table
from attendb.etl.tables.dates import DAY
from attendb.etl.tables.values import require
from attendb.etl.visits.icd import Codes
from attendb.etl.visits.people import MOST_SUBGROUPS

_WORDS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "1,0", "wahr", "vrai", "verdadero"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "0,0", "falsch", "faux", "falso"), False),
}
_label, _now, _event = pl.col("label"), pl.col("now"), pl.col("event_time")


def group_columns(spec: OutcomeTable) -> dict[str, str]:
    """The column that holds each group, under a name that no other can have."""
    return {f"group {name}": name for name in spec.groups}


def read_labels(
    name: str, spec: OutcomeTable, sources: Sequence[Table], patients: pl.DataFrame | None, bad_rows: BadRows
) -> tuple[pl.DataFrame, int, Clock | None]:
    """The usable rows as `TimedRows.placed` gives them, with label, lead_days and the groups; how many true labels
    were rejected; and their clock, if no dataset gives the `patients`."""
    usual = {"label": [name, "boolean_value", "outcome", "value", "y"], "event_time": ["event_date"]}
    usual["probability"] = HEADERS["probability"]  # only to say that it is not used
    parts, n_true, clock = [], 0, None
    columns = dict([*spec.columns.items(), *group_columns(spec).items()])
    known = "the table" if patients is None else "the dataset"
    tables = [TimedRows(source, spec, columns, bad_rows, known) for source in sources]
    for number, table in enumerate(tables):
        rows = table.read(["label"], usual, patients is not None or bool(clock and clock.dated is not None))
        rows = require(rows, "label", table.source, bad_rows).with_columns(_label.str.to_lowercase())
        rows = rows.with_columns(_label.replace_strict(_WORDS, default=None, return_dtype=pl.Boolean))
        reason = "`label` is not true or false, yes or no, or 1 or 0. Correct it"
        rows = table.sift(rows, {reason: _label.is_null()})
        n_true += int(rows["label"].sum())
        rows = table.placed(rows, (clock := clock or Clock.of(table, rows)) if patients is None else patients)
        parts.append(_with_lead(table, rows).with_columns(table=pl.lit(number, pl.Int32)))
    rows = pl.concat(parts, how="diagonal")
    torn = pl.col("has_ages").is_not_null() & (_label.any() & ~_label.all()).over("patient_id", "now")
    reason = "another row gives this patient and time the other label. Keep one"
    rows = sift_across(rows, torn, tables, reason)
    for column, group in group_columns(spec).items():
        if len(rows) and not 0 < (count := rows[column].drop_nulls().n_unique()) <= MOST_SUBGROUPS:
            raise InputError(
                f"outcomes.{name}.groups: `{group}` has {count:,} different values. It needs 1 to {MOST_SUBGROUPS}."
            )
    return rows, n_true - int(rows["label"].sum()), clock


def visit_labels(unit: Unit, spec: OutcomeTable, codes: Codes, dataset: int) -> pl.DataFrame:
    """The rows of visit_labels.sql."""
    tokens: set[str] = set()
    if isinstance(spec.event, list):
        held = set(unit.warehouse.frame("FROM code_facts WHERE result_id = $id", id=dataset)["code"])
        refusal = "no visit holds `{}`. Choose codes from the view `codes`."
        for code in spec.event:
            tokens |= tokens_of(f"{unit.key}.event", code, codes, held, refusal)
    wanted = {"event": "codes" if tokens else spec.event, "codes": sorted(tokens), "days": spec.within_days}
    return unit.warehouse.frame(SQL.text("outcomes/visit_labels"), dataset=dataset, day=DAY, **wanted)


def _with_lead(table: TimedRows, rows: pl.DataFrame) -> pl.DataFrame:
    if "event_time" not in rows:
        return rows.with_columns(lead_days=pl.lit(None, pl.Float64))
    past = _event < pl.when("event_timed").then(_now).otherwise(_now.floor())
    reason = "`event_time` lies before the prediction, so there was nothing left to predict. Remove the row"
    rows = table.sift(rows, {reason: _label & past})
    return rows.with_columns(lead_days=pl.when(_label).then((_event - _now).clip(0)))
