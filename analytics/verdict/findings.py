"""All of an audit's verdicts, bands and baseline curves, as the rows that the warehouse keeps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from attendb.analytics.experts import Expert
from attendb.analytics.verdict.cuts import Cuts
from attendb.analytics.verdict.judgement import TOO_LITTLE_DATA, Row, judge
from attendb.analytics.verdict.nulls import Flags, Floats
from attendb.analytics.verdict.resampling import Sample, deviations
from attendb.analytics.verdict.scorings import ATTENTION, BASELINE, LENS
from attendb.analytics.verdict.significance import MIN_EDGES, ROUNDING
from attendb.analytics.verdict.subgraph import Scoring, Subgraph

Z_95 = 1.959964


@dataclass
class Findings:
    verdicts: list[Row] = field(default_factory=list)
    bands: list[Row] = field(default_factory=list)
    baselines: list[Row] = field(default_factory=list)


def _interval(name: str, value: float, deviation: float, lowest: float) -> Row:
    """Centred on the figure itself. Resamples are noisier than the cohort, which shifts their own centre."""
    low, high = np.clip([value - Z_95 * deviation, value + Z_95 * deviation], lowest, 1)
    return {f"{name}_low": low, f"{name}_high": high}


def _against_counting(rows: Mapping[str, Row], spread: Mapping[str, Floats]) -> Row:
    own = rows[ATTENTION]
    rival = max(("count", "pmi"), key=lambda name: rows[name].get("auroc", 0))
    gain = own["auroc"] - rows[rival]["auroc"]
    interval = _interval("auroc_gain", gain, float(spread["auroc_gain"]), -1)
    return {
        **_interval("auroc", own["auroc"], float(spread["auroc"]), 0),
        **_interval("average_precision", own["average_precision"], float(spread["average_precision"]), 0),
        **interval,
        "rival": None if np.isnan(gain) else rival,
        "auroc_gain": gain,
        "beats_cooccurrence": bool(interval["auroc_gain_low"] > ROUNDING),
    }


def _bands(subgraph: Subgraph, curve: Mapping[str, Floats], spread: Floats) -> list[Row]:
    """The points of the curve that rest on enough edges."""
    return [
        {"threshold": subgraph.thresholds[place]}
        | {name: values[place] for name, values in curve.items()}
        | _interval("e", curve["e"][place], spread[place], -1)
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
    return [
        {"baseline": baseline.name, "threshold": threshold, "n_edges": n_edges, "e": e}
        for threshold, n_edges, e in zip(
            subgraph.thresholds, cuts.n_edges[0], cuts.e(confirmed)[0], strict=True
        )
    ]


def find(
    subgraph: Subgraph, experts: Sequence[Expert], sample: Sample | None, resamples: int, seed: int
) -> Findings:
    """`sample` may be None only if no expert can be tested against."""
    findings = Findings()
    confirmed = np.array([subgraph.confirmed(expert) for expert in experts])
    spreads = deviations(sample, confirmed, subgraph.thresholds, resamples, seed) if sample else {}
    without_lenses = replace(subgraph, scorings=[own for own in subgraph.scorings if own.role != LENS])
    for place, expert in enumerate(experts):
        judged = without_lenses if expert.consensus else subgraph
        rows, curve = judge(judged, expert, seed)
        who, bands = {"expert": expert.name}, []
        if rows[ATTENTION]["verdict"] != TOO_LITTLE_DATA:
            spread = {name: values[place] for name, values in spreads.items()}
            bands = _bands(subgraph, curve, spread["e"])
            rows[ATTENTION] |= _against_counting(rows, spread) | _peak(bands)
        counts = {"n_edges": len(subgraph.edges), "n_confirmed": int(confirmed[place].sum())}
        counts["consensus"] = expert.consensus
        for own in judged.scorings[: 1 if expert.consensus else None]:
            findings.verdicts.append(
                {**who, **counts, **rows[own.name], "role": own.role, "scoring": own.name}
            )
        if expert.consensus:
            continue
        findings.bands += [who | {name: point[name] for name in point if name != "e"} for point in bands]
        for baseline in (own for own in subgraph.scorings if own.role == BASELINE):
            findings.baselines += [who | row for row in _baseline_curve(subgraph, baseline, confirmed[place])]
    return findings
