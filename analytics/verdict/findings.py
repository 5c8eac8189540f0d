"""All of an audit's verdicts, bands and baseline curves, as the rows that the warehouse keeps.

Like the ratio's, their 95% intervals take the pairs of G′ as the sample. Redrawing pathways gives intervals that are
too narrow: it cannot show which pairs would pass the pathway filter in another cohort, and that is most of what moves
these figures.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from attendb.analytics.evaluation import STORAGE_ROUNDING
from attendb.analytics.experts import Expert
from attendb.analytics.stats.intervals import Flags, Floats, Z, wilson
from attendb.analytics.stats.ranking import Ranking
from attendb.analytics.verdict.cuts import Cuts
from attendb.analytics.verdict.judgement import ABOVE_CHANCE, ROUNDING, TOO_LITTLE_DATA, Row, judge
from attendb.analytics.verdict.ratio import Regression
from attendb.analytics.verdict.scorings import ATTENTION, BASELINE, LENS
from attendb.analytics.verdict.subgraph import MIN_EDGES, Scoring, Subgraph

COUNTING = ("count", "pmi")
_LOWEST = {"auroc": 0, "average_precision": 0, "auroc_gain": -1}


def e_interval(subgraph: Subgraph, threshold: float, e: float) -> dict[str, float]:
    """Wilson's interval for `w_in`, which keeps its width at 0 and 1, with Kish's effective number of pairs."""
    weight = subgraph.scorings[0].weight
    of_pair = np.bincount(subgraph.pair, weight * (weight > threshold * STORAGE_ROUNDING))
    low, high = 2 * wilson((1 + e) / 2, of_pair.sum() ** 2 / (of_pair @ of_pair)) - 1
    return {"e_low": low, "e_high": high}


def _ranking(weights: Floats, confirmed: Flags) -> list[float]:
    """Attention's AUROC and average precision, and its gain in AUROC over the better way of counting."""
    own, *rivals = (Ranking(weight, confirmed) for weight in weights)
    return [own.auroc, own.average_precision, own.auroc - max(rival.auroc for rival in rivals)]


def ranking_intervals(subgraph: Subgraph, confirmed: Flags, resamples: int, seed: int) -> dict[str, float]:
    """Each figure ± 1.96 standard deviations over redraws of the pairs. Some edges must be confirmed, but not all."""
    counting = [own.weight for own in subgraph.scorings if own.name in COUNTING]
    weights = np.array([subgraph.scorings[0].weight, *counting])
    rng, n_pairs = np.random.default_rng([seed, 1]), subgraph.pair.max() + 1
    draws: list[list[float]] = []
    while len(draws) < resamples:
        copies = np.bincount(rng.integers(n_pairs, size=n_pairs), minlength=n_pairs)
        edges = np.arange(len(confirmed)).repeat(copies[subgraph.pair])
        if 0 < confirmed[edges].sum() < len(edges):
            draws.append(_ranking(weights[:, edges], confirmed[edges]))
    figures, margins = _ranking(weights, confirmed), Z * np.std(draws, axis=0, ddof=1)
    found: dict[str, float] = {}
    for (name, lowest), figure, margin in zip(_LOWEST.items(), figures, margins, strict=True):
        low, high = max(figure - margin, lowest), min(figure + margin, 1)
        found |= {name: figure, f"{name}_low": low, f"{name}_high": high}
    return found


class Findings(NamedTuple):
    verdicts: list[Row]
    bands: list[Row]
    baselines: list[Row]


def _against_counting(
    subgraph: Subgraph, confirmed: Flags, rows: Mapping[str, Row], resamples: int, seed: int
) -> Row:
    if confirmed.all():
        return {"beats_cooccurrence": False}
    figures = ranking_intervals(subgraph, confirmed, resamples, seed)
    counts = np.log(subgraph.edges["n_pathways"].to_numpy())
    beats = (
        rows[ATTENTION]["verdict"] == ABOVE_CHANCE
        and figures["auroc_gain_low"] > ROUNDING
        and Regression(subgraph.ends, confirmed, counts).ratio(subgraph.scorings[0].lift).large
    )
    rival = max(COUNTING, key=lambda name: rows[name]["auroc"])
    return {**figures, "rival": rival, "beats_cooccurrence": bool(beats)}


def _bands(subgraph: Subgraph, curve: Mapping[str, Floats]) -> list[Row]:
    """The points of the curve that rest on enough edges."""
    return [
        {"threshold": subgraph.thresholds[place]}
        | {name: values[place] for name, values in curve.items()}
        | e_interval(subgraph, subgraph.thresholds[place], curve["e"][place])
        for place in np.flatnonzero(subgraph.curve.n_edges[0] >= MIN_EDGES)
    ]


def _peak(bands: Sequence[Row]) -> Row:
    if not bands:
        return {}
    highest = max(point["e"] for point in bands)
    peak = next(point for point in bands if point["e"] >= highest - ROUNDING)
    return {"best_threshold": peak["threshold"], **{name: peak[name] for name in ("e", "e_low", "e_high")}}


def _baseline_curve(subgraph: Subgraph, baseline: Scoring, confirmed: Flags) -> list[Row]:
    """A count has no threshold in common with attention, so the two are compared at equal numbers of edges."""
    floors = np.append(np.inf, np.sort(baseline.weight)[::-1])[subgraph.curve.n_edges[0]]
    cuts = Cuts([baseline.weight], [floors])
    points = zip(subgraph.thresholds, cuts.n_edges[0], cuts.e(confirmed)[0], strict=True)
    keys = {"scoring": baseline.name, "consensus": False}
    return [keys | {"threshold": x, "n_edges": n, "n_asked": n, "e": e} for x, n, e in points]


def find(whole: Subgraph, experts: Sequence[Expert], resamples: int, seed: int) -> Findings:
    """Each expert's figures are over the edges that they were asked about."""
    findings = Findings([], [], [])
    without_lenses = replace(whole, scorings=[own for own in whole.scorings if own.role != LENS])
    for expert in experts:
        rows, curve = judge(without_lenses if expert.consensus else whole, expert, seed)
        asked = whole.asked(expert)
        subgraph, confirmed = whole.only(asked), whole.confirmed(expert)[asked]
        who, bands = {"expert": expert.name}, []
        if rows[ATTENTION]["verdict"] != TOO_LITTLE_DATA:
            bands = _bands(subgraph, curve)
            rows[ATTENTION] |= _against_counting(subgraph, confirmed, rows, resamples, seed) | _peak(bands)
        counts = {"n_edges": len(asked), "n_asked": len(confirmed), "n_confirmed": int(confirmed.sum())}
        for own in subgraph.scorings[: 1 if expert.consensus else None]:
            what = {"consensus": expert.consensus, "role": own.role, "scoring": own.name}
            findings.verdicts.append(who | what | counts | rows[own.name])
        if expert.consensus:
            continue
        findings.bands.extend(who | point for point in bands)
        for baseline in (own for own in subgraph.scorings if own.role == BASELINE):
            findings.baselines.extend(who | row for row in _baseline_curve(subgraph, baseline, confirmed))
    return findings
