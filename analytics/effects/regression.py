"""Logistic and Poisson regression with an offset, for the thousands of small fits that one graph needs."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

Floats = NDArray[np.float64]

# A normal prior so wide that it only keeps a coefficient finite: in a stratum without arrivals, or beside its own copy.
PRIOR_SD = 10.0
MOST_STEPS, LONGEST_STEP, CLOSE = 60, 2.0, 1e-3


def expected(linear: Floats, logistic: bool) -> tuple[Floats, Floats]:
    """Each row's mean and variance."""
    mean = expit(linear) if logistic else np.exp(np.minimum(linear, 30))
    return mean, mean * (1 - mean) if logistic else mean


@dataclass(frozen=True)
class Fit:
    coefficients: Floats
    variance: float
    """The last coefficient's, if the rows were independent."""
    influence: Floats
    """What each row adds to that coefficient. Summed within clusters and squared, it gives the clustered variance."""


def fit(
    design: Floats, y: Floats, offset: Floats, weights: Floats, start: Floats, logistic: bool
) -> Fit | None:
    """By Newton's steps, from `start`. `design` is [column, row]. None if they do not settle."""
    coefficients, prior, longest = start.copy(), np.eye(len(start)) / PRIOR_SD**2, LONGEST_STEP
    single = design.astype(np.float32)  # enough for the curvature, which is most of the work
    for _ in range(MOST_STEPS):
        mean, variance = expected(offset + coefficients @ design, logistic)
        residuals, scaled = weights * (y - mean), single * np.sqrt(weights * variance).astype(np.float32)
        inverse = np.linalg.inv(scaled @ scaled.T + prior)
        gradient = design @ residuals - prior @ coefficients
        step = inverse @ gradient
        if (size := np.abs(step).max()) > longest:
            step, longest = step * longest / size, 0.9 * longest
        coefficients += step
        if size <= longest and step @ gradient < CLOSE:
            return Fit(coefficients, inverse[-1, -1], residuals * (inverse[-1] @ design))
    return None


def deviance(
    shift: float, holding: Floats, linear: Floats, y: Floats, weights: Floats, logistic: bool
) -> float:
    """How much worse a fit gets with the coefficient of `holding` lowered by `shift`, in units of its variance.

    It stands for shift², which misleads where arrivals are few: by that, 15 against 5 expected look twenty times rarer
    than they are, and none against 15 look like no evidence.
    """
    variance = weights * expected(linear, logistic)[1]
    inside = variance @ holding
    moved = linear - shift * (holding - inside / variance.sum())
    for _ in range(MOST_STEPS):  # the intercept follows
        mean, spread = expected(moved, logistic)
        moved += (step := np.clip(weights @ (y - mean) / (weights @ spread), -1, 1))
        if abs(step) < 0.01:
            break
    fitted, worse = (
        weights @ (y * x - (np.log1p(np.exp(np.minimum(x, 700))) if logistic else np.exp(x)))
        for x in (linear, moved)
    )
    return float(2 * max(fitted - worse, 0) / (inside * (1 - inside / variance.sum()) + PRIOR_SD**-2))
