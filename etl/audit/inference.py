"""The inference stage: run the model on the cohort's new and changed sequences, and store what it attended to."""

import logging

import polars as pl

from attendb.analytics.cautions import Topic
from attendb.errors import StudyError
from attendb.etl.audit.cohort import ModelOnCohort
from attendb.etl.audit.settings import Audit
from attendb.etl.inference.inferrer import Inferrer, infer_here
from attendb.etl.inference.store import Chunk, Sequences, member_rows, store_chunk
from attendb.etl.runs import Draft, Result, ResultOf, Stage, Unit
from attendb.etl.runs.stage import logic
from attendb.etl.spark.inference import frames_on_spark
from attendb.etl.spark.settings import Spark
from attendb.etl.tasks import CaseFile
from attendb.etl.tasks.attrition import Filter, attrition_rows, emptied
from attendb.etl.tasks.cases import IDS

log = logging.getLogger("attendb")

SMALL_COHORT = 50
MEASURED, BYTES_PER_WEIGHT = 256, 7
CAPTURE_VERSION = 1
"""Raise it when a stored triplet or gradient would come out otherwise. Every audit then runs its model again."""
INFERENCE = Stage("inference", Sequences)


def inference_stage(
    unit: Unit, audit: Audit, audited: ModelOnCohort, layer: int, controls: Result, cluster: Spark | None
) -> ResultOf[Sequences]:
    stored, cohort = audited.stored, audited.cohort
    lenses = {lens.replace("_", " ") for lens in audit.lenses}
    if audit.untrained and stored.has_untrained:
        lenses.add("untrained")
    settings: dict[str, object] = {
        "top_k": audited.top_k,
        "layer": layer,
        "related": cohort.details.related,
        "lenses": sorted(lenses),
        "precision": audit.precision,
        "seed": unit.settings.seed,
    }
    if audit.select != "correct":
        settings["select"] = audit.select
    if stored.threshold:
        settings["threshold"] = stored.threshold
    capture = unit.workspace.digest(settings, stored.reading, stored.weights_hash, audited.task.name)[:16]
    capture += logic([f"etl/{audited.task.reader}.sql"], CAPTURE_VERSION) + unit.forced
    owner = {"audit": unit.name, "dataset": audited.task.name, "capture": capture}

    def infer(draft: Draft, cases: pl.DataFrame, pending: CaseFile) -> None:
        query = (
            "SELECT sequence_id, pathway_id, content FROM contrast_facts WHERE result_id = $id AND is_case"
        )
        listed = unit.warehouse.frame(query, id=controls.id).join(cases, "sequence_id", "semi")
        logits = audited.logits
        read = logits.read(cases if audited.task.outputs else listed)
        known = {x: own for rows, found in read for x, own in zip(rows["sequence_id"], found, strict=True)}
        # The attention pass gives logits for nothing, which spares the controls a second prediction.
        wanted = logits.missing(listed if audit.precision == "float32" else listed.clear()).unique("input")
        given = {**settings, "related": audited.related, "batch_size": audit.batch_size}
        inferrer = Inferrer(audited.model, audited.labels, given, known, set(wanted["sequence_id"]))
        _check_size(unit, audit, inferrer, pending)

        def store(chunk: Chunk) -> int:
            with unit.warehouse.write() as con:
                if len(rows := chunk["logits"].join(wanted, "sequence_id")):
                    logits.store(con, rows.select("input", "truncated"), rows["logits"].to_numpy())
                draft.extra_rows += store_chunk(con, chunk, **owner)
            return len(chunk["sequences"])

        if cluster:
            frames_on_spark(cluster, unit, inferrer, pending, store)
        else:
            infer_here(unit, inferrer, pending, store)

    def build(draft: Draft) -> Sequences:
        cases = unit.workspace.pending(audited.rows, "sequence_facts", IDS, **owner)
        log.info("audit %s: %s sequences to infer", unit.name, f"{len(cases):,}")
        if len(cases):
            with audited.cases(cases) as pending:
                infer(draft, cases, pending)
        if audit.untrained and not stored.has_untrained:
            message = "There is no untrained baseline, since the model has no `untrained` method."
            draft.caution(Topic.NO_UNTRAINED, message)
        return Sequences(_account(unit, audit, audited, capture, draft), len(cases))

    config = {**settings, "model": audit.model, "reading": stored.reading, "capture": capture}
    return unit.stage(
        INFERENCE, build, config=config, inputs={"weights": stored.weights_hash}, after=[cohort]
    )


def _check_size(unit: Unit, audit: Audit, inferrer: Inferrer, pending: CaseFile) -> None:
    """Triplets grow with the square of a sequence, so say what is coming. Ids tell nothing of lengths."""
    first = [inferrer.model.encode(case.input) for case in pending.read(0, MEASURED)]
    weights = round(sum(map(inferrer.weights, first)) / len(first) * pending.count)
    size = f"up to about {weights:,} attention weights ({weights * BYTES_PER_WEIGHT / 1e9:.2g} GB)"
    if weights > audit.max_weights:
        raise StudyError(
            f"{unit.key}: its {pending.count:,} sequences would store {size}, and max_weights is "
            f"{audit.max_weights:,}. Set `sample`, lower the model's `max_tokens`, ask for fewer `lenses`, or raise it."
        )
    log.info("audit %s: will store %s", unit.name, size)


def _filters(audit: Audit, audited: ModelOnCohort, rows: pl.DataFrame) -> list[Filter]:
    """Those that need the model, with the pathways of `rows` that each leaves."""
    in_top_k, left = (rows.filter(flag)["pathway_id"].n_unique() for flag in ("in_top_k", "audited"))
    threshold, ranks = audited.stored.threshold, rows.filter(pl.col("probability") > 0)["rank"].sort()
    if audit.select == "all":
        return [Filter("has a target that the model knows", left)]
    if audit.select == "errors":
        cure = "Raise the model's `threshold`." if threshold else "Lower `top_k`."
        return [Filter("is predicted wrongly", left, cure)]
    if threshold:
        cure = 'Lower the model\'s `threshold`, or set select = "all".'
        return [Filter(f"has a probability of at least {threshold:g}", in_top_k, cure)]
    cure = ""
    if len(ranks):
        cure = f"top_k = {ranks[0]} would leave one, and top_k = {ranks[(len(ranks) - 1) // 2]} half of them."
        cure += ' Or set select = "all".'
    top = Filter(f"has a target in the top {audited.top_k}", in_top_k, cure)
    related = Filter("has only related codes beside it", left, "Add codes to `related`.")
    return [top] if audited.cohort.details.related is None else [top, related]


def _account(unit: Unit, audit: Audit, audited: ModelOnCohort, capture: str, draft: Draft) -> int:
    """List the result's sequences, count how they fared, and return the pathways that are left."""
    query, selected = (
        "FROM sequence_facts WHERE audit = $audit AND capture = $capture",
        audited.cohort.details,
    )
    rows = unit.warehouse.frame(query, audit=unit.name, capture=capture).join(audited.rows, IDS, "semi")
    filters = _filters(audit, audited, rows)
    unit.store(
        draft, member_facts=member_rows(rows), attrition_facts=attrition_rows(filters, selected.next_step)
    )
    # A model that gets nothing right is a finding about the model, so it is published rather than refused.
    if message := emptied(filters, selected.n_pathways):
        draft.caution(Topic.EMPTY_COHORT, message)
    if 0 < (left := filters[-1].n_pathways) < SMALL_COHORT:
        message = f"Only {left} pathways are audited, so the medians rest on few observations."
        draft.caution(Topic.SMALL_COHORT, message)
    if cut := rows["truncated"].sum():
        draft.caution(Topic.TRUNCATED, f"The model's length limit cut {cut:,} of {len(rows):,} sequences.")
    return left
