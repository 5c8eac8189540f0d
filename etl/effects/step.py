"""An effect graph, stage by stage."""

from types import NoneType

import polars as pl

from attendb.errors import StudyError
from attendb.etl.effects.inference import Analysis
from attendb.etl.effects.links import links_stage
from attendb.etl.effects.references import references_stage, scores_stage
from attendb.etl.effects.settings import Effects
from attendb.etl.effects.withheld import withheld_stage
from attendb.etl.predictions.abilities import CanBeAsked
from attendb.etl.runs import SQL, Draft, Result, Stage, Unit
from attendb.etl.spark.settings import Spark
from attendb.etl.tasks import Outcome, Splits, Task
from attendb.etl.tasks.attrition import Filter, counted, refuse_empty, split_filter
from attendb.etl.tasks.cases import IDS

COHORT = Stage("cohort", NoneType)


def build(
    unit: Unit, spec: Effects, model: CanBeAsked, task: Task, audits: list[str], cluster: Spark | None
) -> Analysis:
    """`audits` are the study's audits of the same model and dataset."""
    # First, so that a bad file is refused before the long work.
    references = references_stage(unit, spec, task) if spec.experts else None
    analysis = Analysis(unit.key, spec, model, task, _cohort(unit, spec, task, model.splits), cluster)
    links = links_stage(unit, analysis, analysis.infer(unit))
    if isinstance(task, Outcome):
        withheld_stage(unit, analysis, task, links)
    if references:
        query = SQL.text("effects/largest_graph")
        found = unit.warehouse.frame(query, audits=audits, weights=model.weights_hash).rows()
        scores_stage(unit, spec, references, links, Result(*found[0]) if found else None)
    return analysis


def _cohort(unit: Unit, spec: Effects, task: Task, splits: Splits) -> Result:
    """Each pathway counts, whether the model is right about it or not."""
    if spec.age and task.predicts != "visits":
        raise StudyError(
            f"{unit.key}.landmark applies to a model of the next visit, not of labels. Remove it."
        )

    def build(draft: Draft) -> None:
        in_split = (pl.col("split") == spec.split) | (spec.split == "all")
        passed = pl.when(in_split).then(1 + pl.col("usable").fill_null(False)).otherwise(0)
        rows = task.members(splits, spec.age).with_columns(passed=passed)
        need = "two visits" if task.predicts == "visits" else "a label"
        filters = [
            Filter("in the dataset"),
            split_filter(draft, spec.split, splits.known(unit.warehouse, task.dataset.id)),
            Filter(
                f"has {'a visit before that age' if spec.age else need}",
                cure="Choose another `landmark` or `dataset`.",
            ),
        ]
        refuse_empty(unit.key, counted(rows.select("pathway_id", "passed"), filters, None))
        turn = pl.col("patient_draw").rank("dense")
        sampled = rows.filter(passed=2).filter(turn <= (spec.sample or len(rows)))
        unit.store(draft, cohort_facts=sampled.select(IDS))

    config = spec.model_dump(include={"split", "sample", "landmark"})
    config |= {"dataset": task.name, "shares": splits.shares}
    return unit.stage(COHORT, build, config=config, after=[*task.parents, *splits.kept])
