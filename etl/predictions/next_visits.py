"""How well a model ranks the codes of the next visit, beside ranking them by their frequency."""

from collections.abc import Iterator, Sequence

import polars as pl

from attendb.analytics.scores.metrics import as_rows, figures
from attendb.analytics.stats.intervals import Sample
from attendb.etl.predictions.logits import Logits
from attendb.etl.tasks import PatientTask
from attendb.models.history import History


def next_visit_scores(logits: Logits, cases: pl.DataFrame) -> pl.DataFrame:
    if cases.is_empty() or not (chunks := list(_each_visit(logits, cases))):
        return pl.DataFrame()
    rows = pl.concat(chunks).sort("pathway_id", "cut")
    means = rows.group_by("split").agg(
        pl.exclude("pathway_id", "cut").mean(), n_visits=pl.len(), n_pathways=pl.n_unique("pathway_id")
    )
    scores = [means.unpivot(index="split", variable_name="metric")]
    for (split,), own in rows.group_by("split"):
        patients = Sample.of([False] * len(own), own["pathway_id"].to_numpy())
        gain = patients.mean((own["aps"] - own["baseline_aps"]).to_numpy())
        scores.append(as_rows(figures({"baseline_aps_gain": gain}), split=split))
    return pl.concat(scores, how="diagonal_relaxed")


def _each_visit(logits: Logits, cases: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The metrics of each visit that holds a code which the model can predict."""
    from attendb.models.behrt.scoring import visit_metrics

    model, frequencies = logits.model, _frequencies(logits, cases)
    for rows, values in logits.read(cases):
        visits = (
            model.binned(History([codes], [None], values=[measured])).visits[0]
            if any(x is not None for x in measured)
            else codes
            for codes, measured in rows.select("codes", "measured").iter_rows()
        )
        usable, metrics = visit_metrics(model.labels, values, list(visits), frequencies)
        yield rows[usable].select("split", "pathway_id", "cut").with_columns(**metrics)


def _frequencies(logits: Logits, cases: pl.DataFrame) -> Sequence[float]:
    """Where those of training are unknown, they are those of the scored patients, which flatters the baseline."""
    from attendb.models.behrt.network import Behrt
    from attendb.models.behrt.vocabulary import next_visit_frequencies

    model, task = logits.model, logits.task
    if isinstance(model, Behrt) and model.vocabulary.frequencies:
        return model.vocabulary.frequencies
    assert isinstance(task, PatientTask)
    with task.histories(cases["pathway_id"].unique().sort()) as found:
        shares = next_visit_frequencies(model.binned(case.input) for case in found)
    return [shares.get(label, 0.0) for label in model.labels]
