"""The stage that splits an audit's attrition and recall by sex and age band."""

import math
from collections.abc import Sequence
from types import NoneType

import polars as pl

from attendb.etl.runs.queries import SQL
from attendb.etl.runs.stage import Draft, Result, Stage
from attendb.etl.runs.unit import Unit
from attendb.etl.tasks.cohort import Cohort
from attendb.etl.tasks.splits import Splits
from attendb.schema.queries import append, execute

AGE_BANDS = [18, 40, 65, 80]
SUBGROUPS = Stage(
    "subgroups", NoneType, ("etl/tasks/split_*", "etl/tasks/subgroups", "etl/tasks/visit_candidates")
)


def age_bands(starts: Sequence[int]) -> pl.DataFrame:
    firsts = sorted({0, *starts})
    rows = [
        (f"{first} and over" if following == math.inf else f"{first} to {following - 1}", first, following)
        for first, following in zip(firsts, [*firsts[1:], math.inf], strict=True)
    ]
    return pl.DataFrame(rows, {"band": str, "first_year": float, "next_year": float}, orient="row")


def subgroups_stage(
    unit: Unit, cohort: Cohort, sequences: Result, splits: Splits, bands: Sequence[int], floor: int
) -> None:
    def build(draft: Draft) -> None:
        selected = cohort.result.details
        parameters = selected.parameters | {"dataset": cohort.dataset.id, "cohort": cohort.result.id}
        parameters |= {
            "cohort_step": selected.next_step - 1,
            "sequences": sequences.id,
            "min_pathways": floor,
        }
        with unit.warehouse.write() as con:
            splits.define(con, cohort.dataset.id, unit.settings.seed)
            con.register("bands", age_bands(bands).to_arrow())
            query = SQL.text("tasks/subgroups", candidates="tasks/visit_candidates")
            append(con, "subgroup_facts", execute(con, query, parameters).pl(), draft.id)

    unit.stage(
        SUBGROUPS, build, config={"age_bands": bands, "min_pathways": floor}, after=[cohort.result, sequences]
    )
