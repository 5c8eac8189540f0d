"""An attention audit, stage by stage."""

from attendb.etl.audit import visit_cohort
from attendb.etl.audit.experts import evaluation_stage, experts_stage
from attendb.etl.audit.graph import graph_stage, subgraph_stage
from attendb.etl.audit.history import record_version
from attendb.etl.audit.imports import import_stage
from attendb.etl.audit.inference import inference_stage
from attendb.etl.audit.subject import Subject
from attendb.etl.runs.plan import MODEL_STEPS, step_module
from attendb.etl.runs.unit import Unit
from attendb.etl.sources.icd import Codes
from attendb.etl.study.audits import Audit
from attendb.etl.study.visits import VisitsDataset
from attendb.etl.upkeep import delete_sequences
from attendb.schema.queries import Connection


def build(unit: Unit, audit: Audit) -> None:
    study = unit.study
    dataset = study.dataset_of(audit)
    spec = study.datasets[dataset] if dataset else None
    codes: Codes = spec.codes if isinstance(spec, VisitsDataset) else "verbatim"
    experts = experts_stage(unit, audit, codes)  # first, so that a bad file is refused before the long work
    if audit.model and dataset:
        steps = step_module(MODEL_STEPS[study.models[audit.model].kind])
        subject: Subject = steps.subject(unit.workspace, audit.model, audit)
        cohort = visit_cohort.cohort(unit, audit, subject, dataset)
        sequences = inference_stage(unit, audit, subject, cohort, dataset)
    else:
        assert audit.triplets and audit.gradients
        sequences = import_stage(unit, audit.triplets, audit.gradients)
    graph = graph_stage(unit, audit, sequences)
    subgraph = subgraph_stage(unit, audit, graph)
    evaluation = evaluation_stage(unit, audit, subgraph, experts)

    def tidy(con: Connection) -> None:
        delete_sequences(con, "unused_sequences", audit=unit.name)
        record_version(
            con, unit.name, evaluation.fingerprint, sequences.details["n_pathways"], study.keep_versions
        )

    unit.on_publish.append(tidy)
