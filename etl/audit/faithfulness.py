"""The stages that test whether predictions rest on the strongest edges and the important tokens."""

import math
from dataclasses import dataclass
from types import NoneType

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.analytics.queries import SQL as ANALYTICS
from attendb.etl.audit.cohort import ModelOnCohort
from attendb.etl.audit.settings import Audit
from attendb.etl.runs import SQL, Draft, Result, ResultOf, Stage, Unit
from attendb.etl.tasks import Case
from attendb.schema.queries import append

PATHWAYS_PER_TOKEN = 5
CHUNK_SEQUENCES = 128
_FORGET = """
    DELETE FROM trial_facts WHERE sequence_key IN (SELECT sequence_key FROM member_facts WHERE result_id = ?)"""


@dataclass
class Tried:
    maskable: bool = True
    no_gradient: bool = True


TRIALS = Stage("trials", Tried)
FAITHFULNESS = Stage("faithfulness", NoneType, version=2)


def trials_stage(
    unit: Unit, audit: Audit, audited: ModelOnCohort, layer: int, sequences: Result, graph: Result
) -> ResultOf[Tried]:
    """Trials belong to a stored sequence, as its triplets do, so only those of a new one run the model."""

    def build(draft: Draft) -> Tried:
        bound = {"sequences": sequences.id, "graph": graph.id, "per_token": PATHWAYS_PER_TOKEN}
        bound |= {"size": audit.faithfulness, "n_tokens": math.ceil(audit.faithfulness / PATHWAYS_PER_TOKEN)}
        sample, tried = audited.task.query(SQL.text("audit/trial_sample"), **bound), Tried()
        with unit.warehouse.write() as con:
            if not unit.earlier(TRIALS):  # then any stored trial was made in another way
                con.execute(_FORGET, [sequences.id])
            append(con, "trial_sample_facts", sample.drop("sequence_id", "target"), draft.id)
        position = pl.col("position")
        wanted = (
            unit.workspace.pending(sample, "trial_facts", ["sequence_key", "position"])
            .group_by("sequence_key", "sequence_id", "target")
            .agg(edges=position.has_nulls(), positions=position.drop_nulls().sort())
            .join(audited.rows, "sequence_id", maintain_order="right")
        )
        with audited.cases(wanted) as pending:
            for start in range(0, pending.count, CHUNK_SEQUENCES):
                chunk = wanted.slice(start, CHUNK_SEQUENCES)
                trials = _try(audited, layer, list(pending.read(start, start + len(chunk))), chunk, tried)
                with unit.warehouse.write() as con:
                    append(con, "trial_facts", trials)
                draft.extra_rows += len(trials)
                unit.workspace.progress(f"Testing {unit.name}", start + len(chunk), pending.count)
        return tried

    return unit.stage(TRIALS, build, config={"size": audit.faithfulness}, after=[sequences, graph])


def faithfulness_stage(unit: Unit, audit: Audit, trials: ResultOf[Tried], subgraph: Result) -> None:
    """Only this summary depends on g, so changing g does not run the model."""

    def summarise(draft: Draft) -> None:
        parameters = {"sample": trials.id, "subgraph": subgraph.id, "min_pathways": audit.min_pathways}
        with unit.warehouse.read() as con:
            tests = ANALYTICS.frame(con, "faithfulness", **parameters, **vars(trials.details))
        unit.store(draft, faithfulness_facts=tests)
        for test in tests.filter(finding="not more than random")["test"]:
            draft.caution(Topic.UNFAITHFUL, str(Topic.UNFAITHFUL.wording).format(test), test)

    unit.stage(FAITHFULNESS, summarise, config={}, after=[trials, subgraph])


def _try(
    audited: ModelOnCohort, layer: int, cases: list[Case], wanted: pl.DataFrame, tried: Tried
) -> pl.DataFrame:
    """Rows of `trial_facts` for the cases, each of which is a row of `wanted`."""
    from attendb.models.attention.faithfulness import has_no_gradient, mask_edges, remove_tokens

    model, seed = audited.model, audited.unit.settings.seed
    sequences = [model.encode(case.input) for case in cases]
    targets = [audited.labels[target] for target in wanted["target"]]
    rows = wanted["edges"].arg_true().to_list()
    edges = (model, [sequences[i] for i in rows], [targets[i] for i in rows], layer)
    masked = mask_edges(*edges, seed)
    if masked is None:
        tried.maskable = False
        tried.no_gradient &= has_no_gradient(*edges)
    removed = remove_tokens(model, sequences, targets, wanted["positions"].to_list(), seed)
    keys = wanted["sequence_key"]
    found = [
        {**vars(trial), "sequence_key": own[trial.sequence]}
        for trials, own in ((masked or [], keys.gather(rows)), (removed, keys))
        for trial in trials
    ]
    return pl.DataFrame(found, infer_schema_length=None).drop("sequence", strict=False)
