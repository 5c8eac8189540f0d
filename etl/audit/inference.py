"""The inference stage: run the model on the cohort's new and changed sequences, and store what it attended to."""

import logging
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from attendb.errors import StudyError
from attendb.etl.audit.settings import Audit
from attendb.etl.inference.store import Chunk, store_chunk
from attendb.etl.runs.queries import SQL
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.tasks.attrition import Filter, emptied, store_attrition
from attendb.etl.tasks.task import Case, CaseFile, Cohort, Subject

if TYPE_CHECKING:
    from attendb.models.attention.encoded import Encoded
    from attendb.models.attention.model import AuditedModel

log = logging.getLogger("attendb")

CHUNK_SEQUENCES = 1024
CHUNK_WEIGHTS = 16_000_000  # bounds the memory of a chunk, even if all of its sequences turn out correct
MATRICES_PER_LAYER = {"layers": 1, "attention x gradient": 1, "heads": 12}
# Tokens times parameters: some seconds' work, so that a large model reports progress and commits as often.
CHUNK_WORK = {"cpu": 3e11, "cuda": 3e13}
SMALL_COHORT = 50


@dataclass(frozen=True)
class Inferrer:
    """A loaded model with an audit's settings."""

    model: "AuditedModel"
    labels: Mapping[str, int]
    settings: Mapping[str, Any]
    """The fields of `CaptureSettings`."""

    def chunks(self, cases: Iterable[Case]) -> Iterator[Chunk]:
        # Matrices a sequence, roughly: the head count is not known before the model runs.
        lenses = self.settings["lenses"]
        matrices = 1 + sum(self.model.n_layers * MATRICES_PER_LAYER.get(lens, 0) or 1 for lens in lenses)
        held: list[tuple[Case, Encoded]] = []
        most_tokens = CHUNK_WORK[self.model.device.type] / sum(x.numel() for x in self.model.parameters())
        weights = tokens = 0
        for case in cases:
            encoded = self.model.encode(case.input)
            held.append((case, encoded))
            weights += len(encoded.tokens) ** 2 * matrices
            tokens += len(encoded)
            if len(held) == CHUNK_SEQUENCES or weights >= CHUNK_WEIGHTS or tokens >= most_tokens:
                yield self._infer(held)
                held, weights, tokens = [], 0, 0
        if held:
            yield self._infer(held)

    def _infer(self, held: list[tuple[Case, "Encoded"]]) -> Chunk:
        from attendb.models.attention.capture import CaptureSettings, capture

        cases, encoded = [case for case, _ in held], [sequence for _, sequence in held]
        known = [
            {self.labels[label]: label for label in case.targets if label in self.labels} for case in cases
        ]
        captured = capture(
            self.model, encoded, [list(own) for own in known], CaptureSettings(**self.settings)
        )
        best = captured.sequences.target.tolist()
        targets = [
            own.get(index, case.targets[0]) for case, own, index in zip(cases, known, best, strict=True)
        ]
        return Chunk(cases, [sequence.truncated for sequence in encoded], targets, captured)


def inference_stage(unit: Unit, audit: Audit, subject: Subject, cohort: Cohort, dataset: str) -> Result:
    lenses = {lens.replace("_", " ") for lens in audit.lenses}
    if audit.untrained and subject.has_untrained:
        lenses.add("untrained")
    settings = {
        "top_k": cohort.top_k,
        "layer": audit.layer,
        "related": cohort.related,
        "lenses": sorted(lenses),
        "precision": audit.precision,
        "seed": unit.study.seed,
    }
    config = {**settings, "model": audit.model, "reading": subject.settings}
    capture = unit.workspace.digest(settings, subject.settings, subject.weights_hash, dataset)[:16]
    owner = {"audit": unit.name, "dataset": dataset, "capture": capture}

    def build(result: Result) -> None:
        with cohort.cases(unit.workspace, "inference/pending", **owner) as pending:
            log.info("audit %s: %s sequences to infer", unit.name, f"{pending.count:,}")
            result.details["n_inferred"] = pending.count
            if pending.count:
                inferrer = _load(unit, subject, cohort, {**settings, "batch_size": audit.batch_size})
                if unit.study.engine == "spark":
                    from attendb.etl.spark.inference import infer_on_spark

                    result.extra_rows = infer_on_spark(unit, inferrer, pending, owner)
                else:
                    result.extra_rows = _infer_and_store(unit, inferrer, pending, owner)
        _account(unit, cohort, owner, result)
        if audit.untrained and not subject.has_untrained:
            result.cautions["no_untrained"] = (
                "There is no untrained baseline, since the model has no `untrained` method."
            )

    return unit.stage(
        "inference", build, config=config, inputs={"weights": subject.weights_hash}, after=[cohort.result]
    )


def _load(unit: Unit, subject: Subject, cohort: Cohort, settings: dict[str, Any]) -> Inferrer:
    model = subject.model
    labels = subject.label_indices(model)
    if cohort.targets and not labels.keys() & cohort.targets:
        raise StudyError(
            f"{unit.key}.targets: the model cannot predict {', '.join(cohort.targets)}, since it was not trained "
            "on them. Choose other targets, or train it on data that has these."
        )
    model.layer_index(settings["layer"])  # refused here rather than on a Spark executor
    related = None if cohort.related is None else [labels[code] for code in cohort.related if code in labels]
    return Inferrer(model, labels, {**settings, "related": related})


def _infer_and_store(unit: Unit, inferrer: Inferrer, pending: CaseFile, owner: dict[str, str]) -> int:
    """Each chunk is stored by a second thread while the next is inferred."""

    def store(chunk: Chunk) -> int:
        with unit.warehouse.write() as con:
            return store_chunk(con, chunk, **owner)

    starts = range(0, pending.count, CHUNK_SEQUENCES)
    cases = (case for start in starts for case in pending.read(start, start + CHUNK_SEQUENCES))
    label, done, rows = f"Inferring {unit.name}", 0, 0
    storing: Future[int] | None = None
    unit.workspace.progress(label, done, pending.count)
    with ThreadPoolExecutor(1) as writer:
        for chunk in inferrer.chunks(cases):
            rows += storing.result() if storing else 0
            storing = writer.submit(store, chunk)
            done += len(chunk.cases)
            unit.workspace.progress(label, done, pending.count)
        return rows + (storing.result() if storing else 0)


def _account(unit: Unit, cohort: Cohort, owner: dict[str, str], result: Result) -> None:
    """List the result's sequences, and count how they fared."""
    with unit.warehouse.write() as con:
        SQL.store(con, "inference/members", "member_facts", result.id, cohort=cohort.result.id, **owner)
        [(in_top_k, correct, truncated, total)] = SQL.run(
            con, "inference/counts", result=result.id
        ).fetchall()
        filters = [
            Filter(f"has a target in the top {cohort.top_k}", in_top_k, "Raise `top_k`, or train longer.")
        ]
        if cohort.related is not None:
            filters.append(Filter("has only related codes beside it", correct, "Add codes to `related`."))
        store_attrition(con, result, filters, cohort.result.details["next_step"])
    # A model that gets nothing right is a finding about the model, so it is published rather than refused.
    if message := emptied(filters, cohort.result.details["n_pathways"]):
        result.cautions["empty_cohort"] = message
    elif correct < SMALL_COHORT:
        result.cautions["small_cohort"] = (
            f"Only {correct} pathways have a correct sequence, so the medians rest on few observations."
        )
    if truncated:
        result.cautions["truncated"] = f"The model's length limit cut {truncated:,} of {total:,} sequences."
