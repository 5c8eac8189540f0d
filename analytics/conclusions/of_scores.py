"""Whether a model predicts, and whether its probabilities are right."""

from dataclasses import replace

from attendb.analytics.conclusions.conclusion import Conclusion, Conclusions, fine, problem, question
from attendb.analytics.conclusions.formats import figure, flag_rates, interval, score
from attendb.analytics.conclusions.model import Model
from attendb.analytics.conclusions.significance import CALIBRATION, shown
from attendb.analytics.conclusions.tables import Row

WELL_CALIBRATED = (0.8, 1.25)


def _ranking(it: str, auroc: Row, simple: str, theirs: float | None, beaten: bool) -> Conclusion:
    """`simple` is what the simplest alternative reads, and `theirs` is its AUROC."""
    figures = f"its AUROC is {interval(auroc['value'], auroc['low'], auroc['high'])}"
    if auroc["high"] < 0.5:
        advice = "Check that a higher score means a higher risk, and that the labels are right."
        return problem(f"{it} ranks the patients backwards: {figures}.", advice)
    claim = f"better than {simple} alone: {figures}, against {score(theirs)}."
    if theirs is None or auroc["low"] <= 0.5:
        claim, beaten = f"better than a coin toss: {figures}.", auroc["low"] > 0.5
    if beaten:
        return fine(f"{it} predicts {claim}")
    return problem(f"{it} was not shown to predict {claim}", "Do not use it yet.")


def audit_rates(row: Row) -> tuple[Row, Row]:
    """An audit's recall and false alarms, as the sensitivity and specificity of `group_scores`."""
    found = {"value": row["recall"], "low": row["recall_low"], "high": row["recall_high"]}
    alarms = {"value": "false_alarm_rate", "low": "false_alarm_high", "high": "false_alarm_low"}
    spared = {end: None if row[name] is None else 1 - row[name] for end, name in alarms.items()}
    return row | found | {"metric": "sensitivity"}, row | spared | {"metric": "specificity"}


def _of_target(audit: Row, row: Row) -> Conclusion:
    name = audit["audit"]
    simple = "the length of the text" if audit["input"] == "text" else "age, sex and the history’s length"
    auroc = {"value": row["auroc"], "low": row["auroc_low"], "high": row["auroc_high"]}
    it = f"For the target of `{name}`, it"
    own = _ranking(it, auroc, simple, row["baseline_auroc"], row["beats_baseline"])
    found, spared = audit_rates(row)
    flags = (
        "" if None in (found["value"], spared["value"]) else f" It {flag_rates(found, spared, 'the cases')}."
    )
    return replace(own, sentence=own.sentence + flags, subject=name, evidence=("audit", name))


def discrimination(model: Model) -> Conclusions:
    if model.has_outcome_scores:
        theirs, gain = (model.scores.get(f"age_sex_auroc{end}", {}) for end in ("", "_gain"))
        beaten = (gain.get("low") or 0) > 0
        yield _ranking("It", model.scores["auroc"], "age and sex", theirs.get("value"), beaten)
    elif model.facts["outcome"]:
        yield question("Too few patients have the outcome, or lack it, for a score.", "Score more patients.")
    else:
        for audit in model.rows("audits", "audit"):
            rows = model.tables.rows("target_scores", audit=audit["audit"])
            yield from (_of_target(audit, row) for row in rows if row["auroc"] is not None)


def is_off(row: Row) -> bool:
    return not WELL_CALIBRATED[0] <= row["value"] <= WELL_CALIBRATED[1]


def is_right(row: Row) -> bool:
    return bool(WELL_CALIBRATED[0] <= row["low"] and row["high"] <= WELL_CALIBRATED[1])


def calibration_figures(*rows: Row) -> str:
    return ", and ".join(
        f"there were {figure(row, ' times')} as many outcomes as it predicted"
        if row["metric"] == "observed_expected"
        else f"the calibration slope is {figure(row)}, where 1 is right"
        for row in rows
    )


def miscalibration(*rows: Row, where: str = "") -> str:
    ways = {"observed_expected": ("high", "low"), "calibration_slope": ("extreme", "close to the average")}
    faults = " and ".join(f"too {ways[row['metric']][row['value'] > 1]}" for row in rows)
    return f"Its probabilities are {faults}{where}: {calibration_figures(*rows)}."


def calibration(model: Model) -> Conclusions:
    rows = [row for metric in CALIBRATION if (row := model.scores.get(metric)) and row["low"] is not None]
    figures = calibration_figures(*rows)
    if faults := [row for row in rows if is_off(row) and (None, row["metric"]) in shown(model)]:
        yield problem(miscalibration(*faults), "Have it recalibrated before anyone reads it as a risk.")
    elif len(rows) == len(CALIBRATION) and all(map(is_right, rows)):
        yield fine(f"Over all patients its probabilities are about right: {figures}.")
    elif rows:
        claim = "right" if all(row["low"] <= 1 <= row["high"] for row in rows) else "off by enough to matter"
        yield question(f"The data cannot tell whether its probabilities are {claim}: {figures}.")
    elif model.has_outcome_scores and not model.has_probabilities:
        yield question("Its scores are not probabilities.", "Use them only to rank or to flag patients.")
