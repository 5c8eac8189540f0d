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

    They are fitted on `training` or, for want of that, on the other four fifths of the patients in `rows`.
    """
    crossed = not _enough(training["label"].to_numpy())
    fitted = (rows if crossed else training).filter(pl.col("draw").rank("ordinal") <= MOST_FITTED)
    y, own_fold, fold = fitted["label"].to_numpy(), _folds(fitted), _folds(rows)
    parts = [(own_fold != n, fold == n) for n in range(FOLDS)] if crossed else [(own_fold >= 0, fold >= 0)]
    if not all(_enough(y[used]) for used, _ in parts):
        return rows
    features = _Features(task, fitted)
    [x] = features.of(fitted, learn=True)
    widths = {"age_sex": features.demographics, "code_counts": x.shape[1]}
    models = {
        name: [_fit(x[used][:, :width], y[used], own_fold[used]) for used, _ in parts]
        for name, width in widths.items()
    }
    found, start = {name: np.zeros(len(rows)) for name in widths}, 0
    for batch in features.of(rows):
        own = slice(start, start := start + batch.shape[0])
        for name, width in widths.items():
            for model, (_, asked) in zip(models[name], parts, strict=True):
                found[name][own] += asked[own] * model.predict_proba(batch[:, :width])[:, 1]
    return rows.with_columns(**found)


def _enough(labels: Array) -> bool:
    return bool(min(labels.sum(), (~labels).sum()) >= FEWEST_FITTED)


def _folds(rows: pl.DataFrame) -> Array:
    return (rows["patient_draw"] * FOLDS).floor().to_numpy()


def _fit(x: Any, y: Array, fold: Array) -> LogisticRegression:
    """With the penalty that does best on one fold of the patients, when fitted on the others."""

    def fit(c: float, used: Array) -> LogisticRegression:
        return LogisticRegression(C=c, solver="newton-cg", max_iter=500).fit(x[used], y[used])

    def loss(c: float) -> float:
        return float(log_loss(y[tried], fit(c, ~tried).predict_proba(x[tried]), labels=[False, True]))

    tried = fold == fold.max()
    return fit(min(PENALTIES, key=loss) if len(set(y[~tried])) == 2 else PENALTIES[1], fold >= 0)


class _Features:
    """Age and sex, and then the log of one more than each token's count. A lab counts as its bin."""

    demographics = 5

    def __init__(self, task: Outcome, fitted: pl.DataFrame) -> None:
        self.task, self.bins = task, task.bins(fitted.group_by("pathway_id").agg(pl.col("now").max()))
        self.middle_age = fitted["age_days"].median() or 0
        self.columns: dict[str, int] = {}

    def of(self, rows: pl.DataFrame, learn: bool = False) -> Iterator[Any]:
        """Sparse batches. With `learn`, one batch, whose tokens become the columns."""
        decades = ((pl.col("age_days") - self.middle_age) / 3652.5).fill_null(0)
        male, female = ((pl.col("sex") == sex).fill_null(False).cast(pl.Float64) for sex in "MF")
        # They are few, so they are scaled up to where the penalty on the counts hardly shrinks them.
        people = (
            5 * rows.select(a=decades, b=decades**2 / 4, c=male, d=female, e=male * decades / 2).to_numpy()
        )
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
