"""Whether a model works alike in every group of patients, and in every period."""

import math
from dataclasses import replace

from attendb.analytics.conclusions import significance
from attendb.analytics.conclusions.conclusion import Conclusions, fine, problem, question
from attendb.analytics.conclusions.formats import figure, flag_rates, listed, named, percent, score, some
from attendb.analytics.conclusions.model import Groups, Model, grouped
from attendb.analytics.conclusions.of_scores import audit_rates, is_off, is_right, miscalibration
from attendb.analytics.conclusions.significance import CALIBRATION, cases_of, most_off, others, shown
from attendb.analytics.conclusions.tables import Row

AUROC_GAP = 0.05
MOST_NAMED = 2
FEWEST_QUOTED = 20  # cases, for a group's sensitivity to be worth a sentence
_RATES = ("sensitivity", "specificity")
_NO_GROUPS = {"period": "in", "code": "with"}
"""Attributes of `group_scores` that are judged in another way, and the word before a level."""


def _level(row: Row) -> str:
    lead = _NO_GROUPS.get(row["attribute"], f"where {row['attribute']} is")
    return f"{lead} {row['subgroup']}"


def _faults(model: Model, attribute: str) -> str:
    """For each score that differs between the levels, those that are most surely off."""
    said = []
    differing = {key: model.groups[attribute][key] for name, key in shown(model) if name == attribute}
    for metric in CALIBRATION:
        off = most_off(filter(is_off, differing.get(metric, [])))
        sure = [row for row in off if not row["low"] <= 1 <= row["high"]]
        said += [miscalibration(row, where=f" {_level(row)}") for row in sure[:MOST_NAMED]]
        if rest := sure[MOST_NAMED:]:
            said.append(f"They are off {some([_level(row) for row in rest])} too.")
    levels = others(differing.get("auroc", []))
    if apart := [(row, mean) for row, mean in levels if abs(row["value"] - mean) >= AUROC_GAP]:
        row, mean = max(apart, key=lambda pair: (pair[0]["value"] < pair[1], significance.distance(*pair)))
        said.append(f"Its AUROC is {figure(row)} {_level(row)}, against {score(mean)} otherwise.")
    return " ".join(said)


def _is_even(model: Model, attribute: str) -> bool:
    """Whether every level has intervals, and they exclude a problem."""
    scores = model.groups.get(attribute, {})
    levels = len(model.levels(attribute)) + model.withheld(attribute)
    if not 1 < len(rows := scores.get("auroc", [])) == levels:
        return False
    close = all(abs(row[end] - mean) < AUROC_GAP for row, mean in others(rows) for end in ("low", "high"))
    return close and all(is_right(row) for metric in CALIBRATION for row in scores.get(metric, []))


def _flags(groups: Groups, cases: str) -> Conclusions:
    """For each attribute, the levels at the two ends, each with its sensitivity and its false alarms."""
    advice = "Decide whether one threshold suits all. Any model flags more where the risk is higher."
    uneven = {name for name, _ in significance.uneven_flags(groups) if name}
    for attribute in sorted(uneven - _NO_GROUPS.keys()):
        found, spared = ({_level(row): row for row in groups[attribute].get(x, [])} for x in _RATES)
        both = [name for name in found if name in spared and cases_of(found[name]) >= FEWEST_QUOTED]
        if len(both) < 2:
            continue
        rows = min(([own[name] for name in both] for own in (found, spared)), key=significance.heterogeneity)
        rows.sort(key=lambda row: row["value"])
        said = " ".join(
            f"Where {attribute} is {found[name]['subgroup']}, it {flag_rates(found[name], spared[name], cases)}."
            for name in sorted(map(_level, (rows[0], rows[-1])), key=lambda name: -spared[name]["value"])
        )
        yield question(said, advice or None, attribute)
        advice = ""  # once is enough


def group(model: Model) -> Conclusions:
    for audit in [] if model.facts["outcome"] else model.distinct("audits", "audit"):
        rows = [
            rate for row in model.tables.rows("subgroup_recall", audit=audit) for rate in audit_rates(row)
        ]
        for own in _flags(grouped(rows), f"the cases of `{audit}`"):
            yield replace(own, evidence=("audit", audit))
    faults = {name: _faults(model, name) for name in model.attributes}
    advice = "Find the cause, and do not use it for those patients meanwhile."
    for name in filter(faults.get, faults):
        yield problem(f"It works unevenly by {name}. {faults[name]}", advice, name)
    yield from _flags(model.groups, "those with the outcome")
    if said := _faults(model, "code"):
        yield question(said, "Ask its maker whether it allows for those codes.", "code")
    even = [name for name, said in faults.items() if not said and _is_even(model, name)]
    unsure = [name for name, said in faults.items() if not said and name not in even]
    if unsure or (model.has_outcome_scores and not faults):
        said = f"The data cannot rule out that it works unevenly by {listed(unsure, 'or') or 'group'}."
        yield question(said, "Check it on more patients of each group.", ", ".join(unsure) or None)
    if even:
        yield fine(f"It works about equally well by {listed(even)}.", subject=", ".join(even))


def _jumps(model: Model) -> str:
    """The codes whose frequency jumped, the largest change first."""
    rows = model.tables.rows("code_drift", "source", "period", outcome=model.facts["outcome"])
    rows.sort(key=lambda row: -abs(math.sqrt(row["share_after"] or 0) - math.sqrt(row["share_before"] or 0)))
    about = model.tables.about
    said = [
        f"{named(row, 'source')} went from {about}{percent(row['share_before'])} of the predictions to "
        f"{about}{percent(row['share_after'])} in {row['period']}."
        for row in rows[:MOST_NAMED]
    ]
    if rest := rows[MOST_NAMED:]:
        said.append(f"There were jumps in {some([named(row, 'source') for row in rest])} too.")
    return " ".join(said)


def drift(model: Model) -> Conclusions:
    # The history may already hold the present score.
    history = model.rows("score_history", "-version", metric="auroc", split=model.split)
    now = model.scores.get("auroc")
    before = next((row for row in history if now and row["value"] not in (None, now["value"])), None)
    if now and before and round(before["value"] - now["value"], 9) >= AUROC_GAP:
        said = f"Its AUROC has fallen to {figure(now)}, from {figure(before)} in an earlier published run."
        yield problem(said, "Find out what changed in the data or the model.", "runs")
    jumps, advice = _jumps(model), "Ask whether the coding or the patients changed then."
    if faults := _faults(model, "period"):
        said = f"It has changed over time. {faults} {jumps}".strip()
        yield problem(said, f"{advice} Judge it by the latest period.", "period")
        return
    if jumps:
        yield question(jumps, advice, "codes")
    if _is_even(model, "period"):
        yield fine("It works about equally well in every period.", subject="period")
    elif model.periods[1:]:
        yield question("The data cannot rule out that it has changed over time.", subject="period")
