"""An attention audit, stage by stage."""

from dataclasses import replace

from attendb.errors import StudyError
from attendb.etl.audit.cohort import ModelOnCohort
from attendb.etl.audit.controls import controls_stage, recall_stage, subgroups_stage
from attendb.etl.audit.evaluation import components_stage, evaluation_stage, lift_stage, verdict_stage
from attendb.etl.audit.faithfulness import faithfulness_stage, trials_stage
from attendb.etl.audit.graph import graph_stage, subgraph_stage
from attendb.etl.audit.history import record_version
from attendb.etl.audit.imports import import_stage
from attendb.etl.audit.inference import inference_stage
from attendb.etl.audit.layer import layer_stage
from attendb.etl.audit.settings import Audit
from attendb.etl.experts.step import experts_stage
from attendb.etl.predictions.abilities import ShowsAttention
from attendb.etl.runs import Unit
from attendb.etl.runs.erasure import UNLISTED, delete_sequences
from attendb.etl.spark.settings import Spark
from attendb.etl.tasks import Task
from attendb.schema.queries import Connection


def build(
    unit: Unit, audit: Audit, model: ShowsAttention | None, task: Task | None, cluster: Spark | None
) -> None:
    """Without a `model` and a `task`, the attention is imported."""
    # First, so that a bad file is refused before the long work.
    experts = experts_stage(unit, audit.experts, task.codes if task else "verbatim")
    described: dict[str, object] = {
        "input": "imported",
        "n_important": audit.important,
        "min_pathways": audit.min_pathways,
    }
    audited = None
    if model and task:
        audited = ModelOnCohort(unit, audit, _as_read(unit, audit, model), task)
        chosen = layer_stage(unit, audit, audited)
        controls = controls_stage(unit, audited)
        sequences = inference_stage(unit, audit, audited, chosen.layer, controls, cluster)
        recall_stage(unit, audit, audited, controls, sequences)
        described |= {
            "model": audit.model,
            "dataset": task.name,
            "input": task.holds,
            "layer": chosen.layer,
            "layer_number": chosen.number,
            "selection": audit.select,
            "targets": ", ".join(audit.targets or task.outputs) or None,
        }
    else:
        assert audit.triplets and audit.gradients
        sequences = import_stage(unit, audit.triplets, audit.gradients)
    graph = graph_stage(unit, audit, sequences, cluster)
    subgraph = subgraph_stage(unit, audit, graph, described)
    evaluation = evaluation_stage(unit, audit, graph, subgraph, experts)
    components_stage(unit, audit, graph, subgraph, experts)
    if audit.experts or audit.lenses or audit.aggregates:
        lift = lift_stage(unit, audit, sequences, subgraph)
        if audit.experts:
            verdict_stage(unit, audit, subgraph, experts, evaluation, lift)
    if audited and audit.faithfulness:
        trials = trials_stage(unit, audit, audited, chosen.layer, sequences, graph)
        faithfulness_stage(unit, audit, trials, subgraph)
    if audited and audited.task.predicts == "visits":
        subgroups_stage(unit, audit, audited, sequences)

    def tidy(con: Connection) -> None:
        delete_sequences(con, UNLISTED, audit=unit.name)
        n_pathways = sequences.details.n_pathways
        record_version(con, unit.name, evaluation.fingerprint, n_pathways, unit.settings.keep_versions)

    unit.on_publish.append(tidy)


def _as_read(unit: Unit, audit: Audit, model: ShowsAttention) -> ShowsAttention:
    if audit.unit is None:
        return model
    if model.with_nodes is None:
        raise StudyError(
            f"{unit.key}.unit applies to a transformers model, and `{audit.model}` is not one. Remove it."
        )
    return replace(model.with_nodes(audit.unit), splits=model.splits, forced=model.forced)
