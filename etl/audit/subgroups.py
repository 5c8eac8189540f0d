"""The stage that splits an audit's attrition and recall by sex and age band."""

import math
from collections.abc import Sequence

import polars as pl

from attendb.etl.audit.settings import Audit
from attendb.etl.runs.queries import SQL, define_splits
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.schema.queries import append, execute


def _bands(starts: Sequence[int]) -> pl.DataFrame:
    firsts = sorted({0, *starts})
    rows = [
        (f"{first} and over" if following == math.inf else f"{first} to {following - 1}", first, following)
        for first, following in zip(firsts, [*firsts[1:], math.inf], strict=True)
    ]
    return pl.DataFrame(rows, {"band": str, "first_year": float, "next_year": float}, orient="row")


def subgroups_stage(
    unit: Unit, audit: Audit, cohort: Result, sequences: Result, scores: Result | None
) -> Result:
    def build(result: Result) -> None:
        # A reused cohort may outlive the id of the load that it was drawn from.
        dataset = unit.workspace.current("dataset", str(unit.study.dataset_of(audit)))["load"]
        parameters = cohort.details["parameters"] | {
            "dataset": dataset.id,
            "scores": scores and scores.id,
            "cohort": cohort.id,
            "cohort_step": cohort.details["next_step"] - 1,
            "sequences": sequences.id,
            "min_pathways": audit.min_pathways,
        }
        with unit.warehouse.write() as con:
            define_splits(con)
            con.register("bands", _bands(audit.age_bands).to_arrow())
            query = SQL.text("tasks/subgroups", candidates="tasks/visit_candidates")
            append(con, "subgroup_facts", execute(con, query, parameters).pl(), result.id)

    config = audit.model_dump(include={"age_bands", "min_pathways"})
    return unit.stage("subgroups", build, config=config, after=[cohort, sequences])
