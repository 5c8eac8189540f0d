"""Whether something simpler does as well as a model, or another model of the study does."""

from dataclasses import replace

from attendb.analytics.conclusions.conclusion import Conclusion, Conclusions, fine, problem, question
from attendb.analytics.conclusions.formats import gap, interval, score
from attendb.analytics.conclusions.model import Model
from attendb.analytics.conclusions.of_knowledge import of_runs
from attendb.analytics.conclusions.of_links import deciding_rows, does_without
from attendb.analytics.conclusions.significance import shown
from attendb.analytics.conclusions.tables import Row, Tables

TIE = 0.03
"""A larger difference whose interval holds zero is merely unknown."""
SCORES = {"f1": "F1", "aps": "average precision", "auroc": "AUROC"}
"""A model is judged by the first of these that it has."""
SIMPLE = {
    "age_sex_auroc": "age and sex alone",
    "code_counts_auroc": "a logistic regression on counts of codes",
    "baseline_aps": "guessing the commonest diagnoses",
}
_BASELINES = {"code_counts_auroc": ("auroc", "code counts"), "baseline_aps": ("aps", "frequency")}
_ON = {split: f" on the {split} split" for split in ("train", "dev", "test")}
_OWED = "may owe that to a code that nearly decides the outcome."
_SETTLE = "Settle first whether that code is a leak."


def _against(rival: str, metric: str, ours: float, theirs: float, gain: Row) -> Conclusion:
    """`gain` is ours less theirs, with its paired interval."""
    figures = f"{rival}: its {SCORES[metric]} is {score(ours)} against {score(theirs)}"
    why = "Ask what it offers in return."
    if gain.get("low") is None:
        return question(f"It was not shown to do better than {figures}.", why)
    figures += f", a difference of {interval(gain['value'], gain['low'], gain['high'], gap)}."
    if gain["high"] < 0:
        return problem(f"It does worse than {figures}", "Consider using that instead.")
    if gain["low"] > 0:
        return fine(f"It does better than {figures}")
    claim = "is in a tie with" if abs(gain["value"]) < TIE else "was not shown to differ from"
    return question(f"It {claim} {figures}", why)


def _turned(value: float, low: float | None, high: float | None) -> Row:
    """A difference as the other side sees it."""
    return {"value": -value, "low": high and -high, "high": low and -low}


def best_lookup(model: Model) -> Row | None:
    """Of a text model's lists alone, the one with the highest F1, beside the model at its best k.

    `where` is empty unless the ablation read other documents than the model's own score did.
    """
    alone = {"variant": "lookup alone", "subset": "all", "all_data": True}
    rows: list[Row] = [
        row
        for ablation in model.distinct("ablation_summary", "ablation")
        for row in of_runs(model.tables, "variant_scores", ablation, **alone)
        if None not in (row["f1"], row["delta_f1"])
    ]
    if not rows:
        return None
    best = max(rows, key=lambda row: (row["f1"], -row["delta_f1"]))
    return best | {
        "rival": f"looking words up in its list “{best['module']}”",
        "model_f1": best["f1"] - best["delta_f1"],
        "where": "" if best["split"] == model.split else _ON.get(best["split"], " on other documents"),
    }


def simple_scores(model: Model) -> list[str]:
    """The keys of `SIMPLE` that the model was scored beside. The regression is no alternative to itself."""
    own = "code_counts_auroc" if model.facts["kind"] == "logistic" else None
    return [key for key in SIMPLE if key in model.scores and key != own]


def _of_simple(model: Model, simple: str, metric: str) -> Conclusion:
    ours, theirs = model.scores[metric]["value"], model.scores[simple]["value"]
    own = _against(SIMPLE[simple], metric, ours, theirs, model.scores.get(f"{simple}_gain", {}))
    if own.severity != "problem":
        return own
    if (None, f"{simple}_gain") not in shown(model):
        return question(f"{own.sentence} Among so many tests, that may be chance.")
    if deciding := deciding_rows(model):
        verdict = question if any(does_without(model, row) for row in deciding) else problem
        return verdict(f"{own.sentence} The regression {_OWED}", _SETTLE)
    return own


def head_to_head(tables: Tables, row: Row, side: str = "first") -> Conclusion:
    """A row of `model_comparisons`, as one of its models sees it. Losing to another model is no fault in itself."""
    other, gain = "second", row | {"value": row["difference"]}
    if side == "second":
        other, gain = "first", _turned(row["difference"], row["low"], row["high"])
    values = row[f"{side}_value"], row[f"{other}_value"]
    own = _against(f"`{row[other]}` on the same patients", "auroc", *values, gain)
    ahead, behind = (Model(tables, row[x]) for x in ([side, other] if gain["value"] > 0 else [other, side]))
    unfair = any(does_without(behind, x) and not does_without(ahead, x) for x in deciding_rows(behind))
    if unfair and own.severity != "question":
        own = question(f"{own.sentence} `{ahead.name}` {_OWED}", _SETTLE)
    elif own.severity != "fine":
        own = question(own.sentence, f"Ask why it should be chosen over `{row[other]}`.")
    return replace(own, subject=row[other], evidence=("comparison", row["comparison"]))


def baseline(model: Model) -> Conclusions:
    found = []
    for simple, (metric, subject) in _BASELINES.items():
        if simple in simple_scores(model) and metric in model.scores:
            found.append(replace(_of_simple(model, simple, metric), subject=subject))
    if row := best_lookup(model):
        gain = _turned(row["delta_f1"], row["low"], row["high"])
        own = _against(row["rival"] + row["where"], "f1", row["model_f1"], row["f1"], gain)
        found.append(replace(own, subject=row["module"], evidence=("ablation", row["ablation"])))
    for side in ("first", "second"):
        rows = model.tables.rows("model_comparisons", "comparison", metric="auroc", **{side: model.name})
        found += [head_to_head(model.tables, row, side) for row in rows if row["difference"] is not None]
    if not found and SCORES.keys() & model.scores.keys() and model.facts["kind"] != "logistic":
        advice = "Compare it with a simple model, or with what is in use today."
        yield question("Nothing shows whether a simpler method does as well.", advice)
    yield from found
