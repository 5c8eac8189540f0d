"""Two logistic regressions that a model of an outcome should beat: on age and sex, and on counts of codes as well."""

from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from attendb.etl.tasks.outcome.task import Outcome

MOST_FITTED = 50_000
"""Labels. They are held in memory as counts."""
FEWEST_FITTED, FOLDS = 10, 5
PENALTIES = (0.003, 0.03, 0.3, 3.0)  # as scikit-learn's C
Array = NDArray[Any]


def with_baselines(task: Outcome, training: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    """`rows` with the probabilities `age_sex` and `code_counts`, unless there is too little to fit them.

    For want of `training`, the first is fitted on `rows`, to its gain, and the second on their other four fifths.
    """
    crossed, rows = not _enough(training["label"].to_numpy()), _with_folds(rows)
    fitted = (rows if crossed else _with_folds(training)).filter(
        pl.col("draw").rank("ordinal") <= MOST_FITTED
    )
    y, own_fold, fold = fitted["label"].to_numpy(), fitted["fold"].to_numpy(), rows["fold"].to_numpy()
    parts = [(own_fold != n, fold == n) for n in range(FOLDS)] if crossed else [(own_fold >= 0, fold >= 0)]
    if not all(_enough(y[used]) for used, _ in parts):
        return rows.drop("fold")
    features, tried = _Features(task, fitted), own_fold == own_fold.max()
    [x] = features.of(fitted, learn=True)

    def loss(penalty: float) -> float:
        said = _fit(x[~tried], y[~tried], penalty).predict_proba(x[tried])
        return float(log_loss(y[tried], said, labels=[False, True]))

    penalty = min(PENALTIES, key=loss) if len(set(y[~tried])) == 2 else PENALTIES[1]
    models, counts, start = [(_fit(x[used], y[used], penalty), asked) for used, asked in parts], [], 0
    for batch in [x] if crossed and len(fitted) == len(rows) else features.of(rows):
        own = slice(start, start := start + batch.shape[0])
        counts.append(sum(asked[own] * model.predict_proba(batch)[:, 1] for model, asked in models))
    age_sex = _fit(features.people(fitted), y, PENALTIES[1]).predict_proba(features.people(rows))[:, 1]
    return rows.drop("fold").with_columns(age_sex=age_sex, code_counts=np.concatenate(counts))


def _enough(labels: Array) -> bool:
    return bool(min(labels.sum(), (~labels).sum()) >= FEWEST_FITTED)


def _with_folds(rows: pl.DataFrame) -> pl.DataFrame:
    """Patients are dealt out by their share of true labels, or a fold with many would be scored by a fit to few."""
    order = pl.struct(share=pl.col("label").mean().over("pathway_id"), draw="patient_draw")
    return rows.with_columns(fold=order.rank("dense") % FOLDS)


def _fit(x: Any, y: Array, penalty: float) -> LogisticRegression:
    return LogisticRegression(C=penalty, solver="newton-cg", max_iter=500).fit(x, y)


class _Features:
    """Age and sex, and then the log of one more than each token's count. A lab counts as its bin."""

    def __init__(self, task: Outcome, fitted: pl.DataFrame) -> None:
        self.task, self.bins = task, task.bins(fitted.group_by("pathway_id").agg(pl.col("now").max()))
        self.middle_age = fitted["age_days"].median() or 0
        self.columns: dict[str, int] = {}

    def people(self, rows: pl.DataFrame) -> Array:
        """These terms are few, so they are scaled up to where the penalty on the counts hardly shrinks them."""
        decades = ((pl.col("age_days") - self.middle_age) / 3652.5).fill_null(0)
        male, female = ((pl.col("sex") == sex).fill_null(False).cast(pl.Float64) for sex in "MF")
        return (
            rows.select(a=decades, b=decades**2 / 4, c=male, d=female, e=male * decades / 2) * 5
        ).to_numpy()

    def of(self, rows: pl.DataFrame, learn: bool = False) -> Iterator[Any]:
        """Sparse batches. With `learn`, one batch, whose tokens become the columns."""
        people = self.people(rows)
        size = len(rows) if learn else 2048
        with self.task.cases(rows) as cases:
            each = iter(cases)
            for start in range(0, len(rows), size):
                columns, counts, ends = array("i"), array("f"), [0]
                for case in islice(each, size):
                    for token, count in Counter(
                        chain.from_iterable(self.bins.binned(case.input).visits)
                    ).items():
                        if learn or token in self.columns:
                            columns.append(self.columns.setdefault(token, len(self.columns)))
                            counts.append(count)
                    ends.append(len(columns))
                codes = sparse.csr_array(
                    (np.log1p(counts), columns, ends), shape=(len(ends) - 1, len(self.columns))
                )
                yield sparse.hstack([sparse.csr_array(people[start : start + size]), codes], format="csr")
