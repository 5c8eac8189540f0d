"""The stages that test whether predictions rest on the strongest edges and the important tokens."""

import math

import polars as pl

from attendb.analytics.queries import SQL as ANALYTICS
from attendb.etl.audit.model_stages import Inferred
from attendb.etl.audit.settings import Audit
from attendb.etl.runs.queries import SQL, define_splits
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.tasks.task import Case
from attendb.schema.queries import append, scalar

PATHWAYS_PER_TOKEN = 5
CHUNK_SEQUENCES = 128


def faithfulness_stages(
    unit: Unit, audit: Audit, inferred: Inferred, graph: Result, subgraph: Result
) -> None:
    """Only the summary depends on g, so changing g does not run the model."""
    if not audit.faithfulness:
        return
    trials = unit.stage(
        "trials",
        lambda result: _run_trials(unit, audit, inferred, graph, result),
        config={"size": audit.faithfulness},
        after=[inferred.sequences, graph],
    )

    def summarise(result: Result) -> None:
        parameters = {"sample": trials.id, "subgraph": subgraph.id, "min_pathways": audit.min_pathways}
        with unit.warehouse.write() as con:
            ANALYTICS.store(
                con, "faithfulness", "faithfulness_facts", result.id, **parameters, **trials.details
            )
            query = "SELECT list(finding) FROM faithfulness_facts WHERE result_id = $id"
            findings = scalar(con, query, id=result.id)
        if "cannot affect the prediction" in findings:
            result.cautions["unused_layer"] = (
                f"Token-to-token attention in the audited layer ({audit.layer}) cannot affect the prediction: "
                "no logit depends on it. Audit an earlier `layer` too."
            )

    unit.stage("faithfulness", summarise, config={}, after=[trials, subgraph])


def _run_trials(unit: Unit, audit: Audit, inferred: Inferred, graph: Result, result: Result) -> None:
    cohort = inferred.cohort
    with unit.warehouse.write() as con:
        define_splits(con)
        SQL.store(
            con,
            "audit/trial_sample",
            "trial_sample_facts",
            result.id,
            seed=unit.study.seed,
            sequences=inferred.sequences.id,
            graph=graph.id,
            size=audit.faithfulness,
            n_tokens=math.ceil(audit.faithfulness / PATHWAYS_PER_TOKEN),
            per_token=PATHWAYS_PER_TOKEN,
        )
        wanted = SQL.frame(con, "audit/pending_trials", sample=result.id, cohort=cohort.result.id)
    result.details |= {"maskable": True, "no_gradient": True}
    with cohort.cases(unit.workspace, "audit/pending_trials", sample=result.id) as pending:
        for start in range(0, pending.count, CHUNK_SEQUENCES):
            chunk = wanted.slice(start, CHUNK_SEQUENCES)
            trials = _try(unit, audit, inferred, pending.read(start, start + len(chunk)), chunk, result)
            with unit.warehouse.write() as con:
                append(con, "trial_facts", trials)
            result.extra_rows += len(trials)
            unit.workspace.progress(f"Testing {unit.name}", start + len(chunk), pending.count)


def _try(
    unit: Unit, audit: Audit, inferred: Inferred, cases: list[Case], wanted: pl.DataFrame, result: Result
) -> pl.DataFrame:
    """Rows of `trial_facts` for the cases, each of which is a row of `wanted`."""
    from attendb.models.attention.faithfulness import has_no_gradient, mask_edges, remove_tokens

    model, seed = inferred.subject.model, unit.study.seed
    labels = inferred.subject.label_indices(model)
    sequences = [model.encode(case.input) for case in cases]
    targets = [labels[target] for target in wanted["target"]]
    rows = wanted["edges"].arg_true().to_list()
    edges = (model, [sequences[i] for i in rows], [targets[i] for i in rows], audit.layer)
    masked = mask_edges(*edges, seed)
    if masked is None:
        result.details["maskable"] = False
        result.details["no_gradient"] &= has_no_gradient(*edges)
    removed = remove_tokens(model, sequences, targets, wanted["positions"].to_list(), seed)
    keys = wanted["sequence_key"]
    return pl.concat(
        (
            pl.DataFrame(trials)
            .with_columns(sequence_key=own.gather([x.sequence for x in trials]))
            .drop("sequence")
            if trials
            else pl.DataFrame()
            for trials, own in ((masked, keys.gather(rows)), (removed, keys))
        ),
        how="diagonal_relaxed",
    )
