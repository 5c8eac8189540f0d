"""How far the model is off on each link into one target: sums screen the sources, and regressions fit a few."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property, partial
from math import erfc, log, nan, sqrt
from typing import Literal

import numpy as np
import polars as pl
from numpy.typing import NDArray

from attendb.analytics.effects.landmarks import COMPANIONS, Landmarks, Rows
from attendb.analytics.stats.intervals import Floats
from attendb.analytics.stats.regression import MOST_STEPS, PRIOR_SD, expected, fit

Scale = Literal["odds", "probability", "rate"]

SAYS, SHOWS, FALSE_DISCOVERIES = 1.5, 1.2, 0.05
FEWEST_EXPECTED = 5
SCREEN, FAR_OFF = 2.0, 4.0  # standard errors
MOST_INFLATION = 4
MOST_ROWS = 20_000
"""Of the landmarks without an arrival, on each side of a source. More would cost time and add no precision."""


@dataclass(frozen=True)
class Target:
    landmarks: Landmarks
    name: str
    answers: Floats
    """The model's at each landmark, on its scale. NaN where the target is held."""
    scale: Scale
    rivals: Floats | None
    """For a softmax: how many tokens of the target's kind arrived after each landmark."""
    sexes_left_out: Collection[str]
    references: Mapping[str, str]

    @cached_property
    def at_risk(self) -> NDArray[np.bool_]:
        left_out = self.landmarks.facts["sex"].is_in(list(self.sexes_left_out)).fill_null(False).to_numpy()
        followed = True if self.rivals is None else self.rivals > 0
        return np.asarray(np.isfinite(self.answers) & ~left_out & followed)

    @cached_property
    def y(self) -> Floats:
        arrived = self.landmarks.arrived[:, [self.landmarks.place[self.name]]].toarray()[:, 0] > 0
        return np.where(self.at_risk, arrived, 0) / (
            1.0 if self.rivals is None else np.maximum(self.rivals, 1)
        )

    @cached_property
    def _offset(self) -> Floats:
        exposure = np.log(self.landmarks.facts["days"].to_numpy()) if self.scale == "rate" else 0
        return np.where(self.at_risk, self.answers + exposure, 0)

    @cached_property
    def _centred(self) -> Floats:
        """The answers as a covariate. Beside the offset, its coefficient is their slope less 1."""
        return np.where(self.at_risk, self.answers - self.answers[self.at_risk].mean(), 0)

    def _rows(self, *sides: NDArray[np.bool_]) -> tuple[Rows, Floats]:
        """The landmarks to fit on, and how many each stands for."""
        parts = []
        for side in sides:
            quiet = np.flatnonzero(side & (self.y == 0))
            kept = quiet[np.linspace(0, len(quiet), min(len(quiet), MOST_ROWS), endpoint=False).astype(int)]
            parts += [(np.flatnonzero(side & (self.y > 0)), 1.0), (kept, len(quiet) / max(len(kept), 1))]
        return np.concatenate([x for x, _ in parts]), np.concatenate([np.full(len(x), n) for x, n in parts])

    @cached_property
    def _level(self) -> Floats:
        """The coefficients that level the model's answers by the covariates alone, and last that of `_centred`."""
        rows, weights = self._rows(self.at_risk)
        design, offset, logistic = self.landmarks.nuisance(rows, 1), self._offset[rows], self.scale == "odds"
        design[-1] = self._centred[rows]
        start = np.zeros(len(design))  # at a slope of 0, since the answers may be far too sure
        start[0] = log(self.y.sum() / (weights @ expected(offset - design[-1], logistic)[0] + 1e-300))
        start[-1] = -1
        found = fit(design, self.y[rows], offset, weights, start, logistic)
        return found.coefficients if found else start

    @cached_property
    def _repeats(self) -> float:
        """Arrivals for each pathway that has one. Ten label rows of one patient are not ten arrivals."""
        pathways = self.landmarks.pathway[self.y > 0]
        return len(pathways) / len(np.unique(pathways))

    def places(self, sources: pl.Series) -> tuple[Rows, Rows]:
        """Each source's column, and its reference level's. -1 stands for none, and for a token that nobody holds."""
        levels = sources.replace_strict(self.references, default=None, return_dtype=pl.String)
        own, reference = (x.cast(self.landmarks.kind, strict=False).to_physical() for x in (sources, levels))
        return own.cast(pl.Int64).fill_null(-1).to_numpy(), reference.cast(pl.Int64).fill_null(-1).to_numpy()

    def tested(self, links: pl.DataFrame) -> pl.DataFrame:
        """`links` has source and model_effect. They gain screened, miss, error, p_zero and p_model."""
        figures = np.full((len(links), 5), nan)
        effects, landmarks = links["model_effect"].to_numpy(), self.landmarks
        if self.y.any():
            sources, references = self.places(links["source"])
            levelled = landmarks.levelled(self._level[:-1]) + self._level[-1] * self._centred
            mean, variance = expected(self._offset + levelled, self.scale == "odds")
            rescaled = (1 + self._level[-1]) * effects
            columns = np.column_stack([self.y, mean, variance]) * self.at_risk[:, None]
            sums = np.vstack([landmarks.held.T @ columns, np.zeros(3)])
            replaced = links["source"].is_in(list(self.references)).to_numpy()[:, None]
            rest = np.where(replaced, sums[references], columns.sum(0) - sums[sources])
            (o, x, v), (o_rest, x_rest, v_rest) = sums[sources].T, np.maximum(rest, 0).T
            figures[:, 0] = rescaled + np.log((o + 0.5) / (x + 0.5) * (x_rest + 0.5) / (o_rest + 0.5))
            with np.errstate(all="ignore"):
                z = (o - x * (o + o_rest) / (x + x_rest)) / np.sqrt(v * v_rest / (v + v_rest))
            said = np.abs(effects) >= log(SAYS)
            beside = [x for source in sources[said & (sources >= 0)] for x in self._companions(source)]
            enough = np.minimum(x, x_rest) >= FEWEST_EXPECTED * self._repeats
            # Given the number of codes, holding one means lacking another. So a cause that the model lacks would make
            # harmless codes look protective, unless every fit has it too.
            farthest = np.argsort(-np.nan_to_num(np.abs(z)) * enough)[:COMPANIONS]
            lacking = sources[farthest[enough[farthest] & (np.abs(z[farthest]) >= FAR_OFF)]].tolist()
            screened = (np.abs(z) >= SCREEN) | (np.abs(rescaled) >= log(SAYS))
            for row in np.flatnonzero(enough & (said | np.isin(sources, beside) | screened)):
                figures[row, 1:] = self._miss(sources[row], references[row], effects[row], lacking)
        names = ["screened", "miss", "error", "p_zero", "p_model"]
        return links.hstack(pl.DataFrame(figures, names, orient="row").fill_nan(None))

    def _apart(self, source: int, others: list[int]) -> list[int]:
        """Those of `others` that are not the source, another of its levels, or the target."""
        tokens, level = self.landmarks.tokens, self.references.get(self.landmarks.tokens[source])
        others = [other for other in others if other != source and tokens[other] != self.name]
        return [other for other in others if not level or self.references.get(tokens[other]) != level]

    def _companions(self, source: int) -> list[int]:
        return self._apart(source, self.landmarks.companions[source].tolist())[:COMPANIONS]

    def _miss(self, source: int, reference: int, effect: float, lacking: list[int]) -> tuple[float, ...]:
        """The source's coefficient beside the model's own answer, its standard error, and the two p-values."""
        landmarks, holding = self.landmarks, self.landmarks.holding(source)
        others = ~holding if reference < 0 else ~holding & landmarks.holding(reference)
        rows, weights = self._rows(self.at_risk & holding, self.at_risk & others)
        tokens = [*dict.fromkeys([*self._companions(source), *self._apart(source, lacking)]), source]
        design = landmarks.nuisance(rows, 1 + len(tokens))
        # With the source's mean effect taken out of it, the slope leaves that source's coefficient alone: this plus
        # `effect` is the data's effect, however sure of itself the model is.
        design[-len(tokens) - 1] = self._centred[rows] - effect * holding[rows]
        design[-len(tokens) :] = [landmarks.holding(token)[rows] for token in tokens]
        start = np.append(self._level, np.zeros(len(tokens)))
        start[-1] = self._level[-1] * effect
        fitted_codes, sizes = design[-len(tokens) :].sum(0), [-len(tokens) - 3, -len(tokens) - 2]
        if (landmarks.n_codes[rows] - fitted_codes).var() < fitted_codes.var():
            # Histories differ in little else, so their size would stand in for the source itself.
            design[sizes] = 0
        regress = partial(fit, design, self.y[rows], self._offset[rows], weights, start, self.scale == "odds")
        if (found := regress()) and _inflation(found.covariance, sizes) > MOST_INFLATION:
            design[sizes] = 0  # or their size would do so together with the model's answer
            found = regress()
        if found is None:
            return nan, nan, nan, nan
        influence = np.bincount(landmarks.pathway[rows], found.influence(np.eye(len(design))[-1]))
        # With few arrivals on one side the clustered variance collapses, and the plain one does not.
        fewest = min(self.y[rows][holding[rows] == side].sum() for side in (True, False))
        plain = found.covariance[-1, -1] * (self._repeats if fewest < FEWEST_EXPECTED * self._repeats else 1)
        miss, variance = found.coefficients[-1], max(np.square(influence).sum(), plain)
        fitted = design[-1], self._offset[rows] + found.coefficients @ design, self.y[rows], weights
        squares = (_deviance(x, *fitted, self.scale == "odds") / variance for x in (effect + miss, miss))
        return miss, sqrt(variance), *(erfc(sqrt(square / 2)) for square in squares)


def _inflation(covariance: Floats, columns: list[int]) -> float:
    """How many times larger the last coefficient's variance is with these columns than without."""
    precision = np.delete(np.delete(np.linalg.inv(covariance), columns, 0), columns, 1)
    return float(covariance[-1, -1] / np.linalg.inv(precision)[-1, -1])


def _deviance(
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
