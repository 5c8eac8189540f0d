"""What a model predicts, on whom it was scored, and how well: the lines that stand above its conclusions."""

from attendb.analytics.conclusions.formats import count, figure, flag_rates, listed, score
from attendb.analytics.conclusions.model import Model
from attendb.analytics.conclusions.of_rivals import SCORES, SIMPLE, best_lookup, simple_scores

_PREDICTS = {"f1": "Labels for a text or its words.", "aps": "The diagnoses of a patient’s next visit."}


def _main_score(model: Model) -> str:
    return next((metric for metric in SCORES if metric in model.scores), "")


def _predicts(model: Model) -> str | None:
    outcome = model.facts["outcome"]
    return f"The outcome `{outcome}`." if outcome else _PREDICTS.get(_main_score(model))


def _scored_on(model: Model) -> str | None:
    if not model.scores:
        return None
    counts = {metric: round(row["value"]) for metric, row in model.scores.items() if metric.startswith("n_")}
    patients, cases, labels = map(counts.get, ["n_pathways", "n_case_pathways", "n_labels"])
    about = model.tables.about.capitalize()
    who = about + count(patients, "patient") if patients and _main_score(model) != "f1" else "Documents"
    where = f" of `{model.facts['dataset']}`" if model.facts["dataset"] else ""
    said = [f"{who}{where}{', kept out of its training' * (model.split == 'test')}."]
    if cases is not None:
        said.append(f"{about}{cases:,} of them had the outcome.")
    if model.facts["outcome"]:
        span = " to ".join(dict.fromkeys([*model.periods[:1], *model.periods[-1:]]))
        if labels and labels > 1.1 * (patients or 0):
            said.append(f"It made {about.lower()}{labels:,} predictions for them.")
        said.append(f"The predictions date from {span}." if span else "No dates can be shown.")
        if span and model.withheld("period"):
            said.append("Some more fall in periods that are too small to name.")
    return " ".join(said)


def _score(model: Model) -> str | None:
    if not (metric := _main_score(model)):
        return "There is too little data for a score." if model.name else None
    own = [figure(model.scores[metric])]
    if len(runs := model.rows("model_scores", "k", split=model.split, metric=metric)) > 1:
        own = [f"{figure(row)} with {row['k']}" for row in runs]
        own[-1] += " of its knowledge sources active"
    rivals = [(model.scores[key]["value"], SIMPLE[key]) for key in simple_scores(model)]
    beside, elsewhere = "No simple alternative was scored.", ""
    if lookup := best_lookup(model):
        rivals.append((lookup["f1"], lookup["rival"]))
        if lookup["where"]:
            elsewhere = f"{lookup['where']}, where the model has {score(lookup['model_f1'])}"
    if rivals:
        beside = f"The best simple alternative, {max(rivals)[1]}, has {score(max(rivals)[0])}{elsewhere}."
    return f"Its {SCORES[metric]} is {listed(own)}. {beside}"


def threshold(model: Model, value: float) -> str:
    return f"a risk of {100 * value:.3g}%" if model.has_probabilities else f"a score of {value:g}"


def _alerts(model: Model) -> str | None:
    if model.facts["threshold"] is None or not {"sensitivity", "specificity"} <= model.scores.keys():
        return None
    rates = flag_rates(model.scores["sensitivity"], model.scores["specificity"], "the outcomes")
    said = [f"From {threshold(model, model.facts['threshold'])} it {rates}."]
    if ppv := model.scores.get("ppv"):
        said.append(f"{figure(ppv)} of its alerts are right.")
    if model.facts["threshold_chosen"]:
        said.append("attendb chose this threshold, since the study sets none.")
    return " ".join(said)


def introduction(model: Model) -> dict[str, str]:
    lines = {"Predicts": _predicts, "Scored on": _scored_on, "Score": _score, "Alerts": _alerts}
    return {title: text for title, word in lines.items() if (text := word(model))}
