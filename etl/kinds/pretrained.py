"""What the steps share for models that were trained elsewhere: labels, and a check that they still predict."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import partial
from typing import TYPE_CHECKING

import polars as pl

from attendb.etl.audit.settings import Audit
from attendb.etl.runs.queries import SQL, define_splits
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.runs.workspace import Workspace
from attendb.etl.study.base import Split
from attendb.etl.tasks.labels import match_labels, require_labels
from attendb.etl.tasks.splits import store_scored_patients
from attendb.etl.visits.histories import Histories
from attendb.etl.visits.settings import VisitsDataset
from attendb.schema.queries import append

if TYPE_CHECKING:
    from attendb.models.attention.model import AuditedModel

ALL_HELD_OUT = Split.model_construct(train=0.0, dev=0.0, test=1.0)
SCORED = 500
"""Patients or documents. Enough to notice the wrong vocabulary, head count or labels."""

Pairs = Mapping[str, str | int]


def text_labels(
    workspace: Workspace, name: str, audit: Audit, given: Pairs
) -> Callable[["AuditedModel"], Mapping[str, int]]:
    """`Subject.label_indices` for an audit of the model `name` on texts."""
    dataset = workspace.current("dataset", str(workspace.study.dataset_of(audit)))["load"]
    labels = _labels_of(workspace, dataset)
    wanted = {label: labels[label] for label in audit.targets if label in labels} or labels
    return partial(_indices, list(labels), wanted, given, f"models.{name}")


def _labels_of(workspace: Workspace, dataset: Result) -> dict[str, int]:
    """Each label's number of documents."""
    with workspace.warehouse.read() as con:
        return dict(SQL.run(con, "tasks/text_labels", dataset=dataset.id).fetchall())


def _indices(
    labels: list[str], wanted: dict[str, int], given: Pairs, key: str, model: "AuditedModel"
) -> dict[str, int]:
    matched = match_labels(labels, model.labels, given, key)
    require_labels(wanted, matched, model.labels, key)
    return matched


def score_stage(
    unit: Unit, dataset_name: str | None, loaded: Result, model: Callable[[], "AuditedModel"], given: Pairs
) -> None:
    """On a seeded sample of the dataset as it is now."""
    if dataset_name is None:
        return
    dataset = unit.workspace.current("dataset", dataset_name)["load"]
    spec = unit.study.datasets[dataset_name]

    def build(result: Result) -> None:
        visits = isinstance(spec, VisitsDataset)
        parameters = {"dataset": dataset.id, "seed": unit.study.seed, "size": SCORED, "scores": result.id}
        with unit.warehouse.write() as con:
            define_splits(con)
            if visits:
                store_scored_patients(con, result, dataset, unit.study.seed, ALL_HELD_OUT, ["test"], SCORED)
                sample = SQL.frame(con, "tasks/scored_histories", **parameters, every=True)
            else:
                sample = SQL.frame(con, "tasks/sample_documents", **parameters)
                append(
                    con,
                    "scored_facts",
                    sample.select("pathway_id", "content", split=pl.lit("test")),
                    result.id,
                )
        if visits:
            scores, metric = _score_histories(model(), sample, result), "aps"
        else:
            labels = match_labels(list(_labels_of(unit.workspace, dataset)), model().labels, given, unit.key)
            scores, metric = _score_texts(model(), sample, labels), "accuracy"
        rows = [{"split": "test", "metric": name, "value": value} for name, value in scores.items()]
        with unit.warehouse.write() as con:
            append(con, "score_facts", pl.DataFrame(rows), result.id)
        if scores and scores[metric] <= scores[f"baseline_{metric}"]:
            result.cautions["below_baseline"] = (
                f"The model does not beat guessing by frequency ({metric} {scores[metric]:.3f} against "
                f"{scores[f'baseline_{metric}']:.3f}). Check its settings, and that it suits this dataset."
            )

    unit.stage(
        "score",
        build,
        config={"dataset": spec, "labels": given},
        inputs={"weights": loaded.details["weights_hash"], "model": loaded.fingerprint},
        after=[dataset],
    )


def _score_histories(model: "AuditedModel", sample: pl.DataFrame, result: Result) -> dict[str, float]:
    from attendb.models.behrt.scoring import score_behrt

    if sample.is_empty():
        return {}
    unknown = (~sample["code"].is_in(list(model.labels))).sum() / len(sample)
    if unknown > 0.2:
        result.cautions["unknown_codes"] = (
            f"{unknown:.0%} of the dataset's diagnoses are not among the model's labels. "
            "Check that the dataset's `codes` spells them as the model's vocabulary does."
        )
    return score_behrt(model, Histories(sample))


def _score_texts(model: "AuditedModel", sample: pl.DataFrame, labels: Mapping[str, int]) -> dict[str, float]:
    from attendb.models.attention.batches import predict_logits

    known = sample.filter(pl.col("label").is_in(list(labels)))
    if known.is_empty():
        return {}
    truth = [labels[label] for label in known["label"]]
    predicted = predict_logits(model, [model.encode(text) for text in known["text"]]).argmax(1).tolist()
    return {
        "accuracy": sum(a == b for a, b in zip(truth, predicted, strict=True)) / len(truth),
        "baseline_accuracy": max(Counter(truth).values()) / len(truth),
        "n_documents": float(len(truth)),
        "n_pathways": float(known["pathway_id"].n_unique()),
    }
