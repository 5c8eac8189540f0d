"""An attention audit, stage by stage."""

from attendb.etl.audit.evaluation import components_stage, evaluation_stage
from attendb.etl.audit.faithfulness import faithfulness_stages
from attendb.etl.audit.graph import graph_stage, subgraph_stage
from attendb.etl.audit.history import record_version
from attendb.etl.audit.imports import import_stage
from attendb.etl.audit.model_stages import infer
from attendb.etl.audit.settings import Audit
from attendb.etl.audit.subgroups import subgroups_stage
from attendb.etl.audit.verdicts import lift_stage, verdict_stage
from attendb.etl.experts.step import experts_stage
from attendb.etl.runs.erasure import delete_sequences
from attendb.etl.runs.unit import Unit
from attendb.etl.visits.icd import Codes
from attendb.etl.visits.settings import VisitsDataset
from attendb.schema.queries import Connection


def build(unit: Unit, audit: Audit) -> None:
    study = unit.study
    dataset = study.dataset_of(audit)
    spec = study.datasets[dataset] if dataset else None
    codes: Codes = spec.codes if isinstance(spec, VisitsDataset) else "verbatim"
    experts = experts_stage(unit, audit, codes)  # first, so that a bad file is refused before the long work
    inferred = infer(unit, audit, audit.model, dataset) if audit.model and dataset else None
    if inferred:
        sequences = inferred.sequences
    else:
        assert audit.triplets and audit.gradients
        sequences = import_stage(unit, audit.triplets, audit.gradients)
    graph = graph_stage(unit, audit, sequences)
    subgraph = subgraph_stage(unit, audit, graph)
    evaluation = evaluation_stage(unit, audit, graph, subgraph, experts)
    components_stage(unit, audit, graph, experts)
    if audit.experts or audit.lenses or audit.aggregates:
        lift_stage(unit, audit, sequences, subgraph)
    if audit.experts:
        verdict_stage(unit, audit, sequences)
    if inferred:
        faithfulness_stages(unit, audit, inferred, graph, subgraph)
    if inferred and isinstance(spec, VisitsDataset):
        subgroups_stage(unit, audit, inferred.cohort.result, sequences, inferred.subject.scores)

    def tidy(con: Connection) -> None:
        delete_sequences(con, "audit/unused_sequences", audit=unit.name)
        record_version(
            con, unit.name, evaluation.fingerprint, sequences.details["n_pathways"], study.keep_versions
        )

    unit.on_publish.append(tidy)
