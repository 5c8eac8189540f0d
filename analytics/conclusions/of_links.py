"""What a model's predictions rest on, and whether the data bears that out."""

from dataclasses import replace

import polars as pl

from attendb.analytics.conclusions.conclusion import Conclusions, fine, problem, question
from attendb.analytics.conclusions.formats import count, interval, named, ratio, score, times
from attendb.analytics.conclusions.model import Model
from attendb.analytics.conclusions.tables import Row

FEWEST_NAMED = 20
"""Patients. Conclusions end up in logs and mail, so they quote no rare code, and no word of a text."""
_SAID = ("learned", "reversed", "unsupported", "unclear")
_MORE = {
    "odds": "gives {target} {times} times the odds",
    "probability": "finds {target} {times} times as likely",
    "rate": "expects {target} {times} times as often",
}


def deciding_rows(model: Model) -> list[Row]:
    outcome = model.facts["outcome"] or ""
    return model.tables.rows("outcome_sources", "-n_pathways", "source", outcome=outcome, deciding=True)


def odds(row: Row, unit: str = " times") -> str:
    """Of a row of `outcome_sources`. If nearly all or none had the outcome, it has only a bound."""
    if row["deciding"] and (row["odds_ratio"] is None or 0 in (row["n_true"], row["n_false"])):
        return f"over 10{unit}" if (row["low"] or 0) > 1 else "under a tenth" + " of" * bool(unit)
    return interval(row["odds_ratio"], row["low"], row["high"], times, unit)


def _links_of(model: Model, source: Row) -> list[Row]:
    analyses = model.distinct("analyses", "analysis")
    links = model.tables.rows("links", "analysis", source=source["source"], target=source["outcome"])
    return [link for link in links if link["analysis"] in analyses]


def does_without(model: Model, source: Row) -> bool:
    """Whether the model is never shown a deciding source, or an effect graph finds that it makes little use of it."""
    hidden = (model.facts.get("without") or "").split(", ")
    used = {link["finding"] in _SAID for link in _links_of(model, source)}
    return source["source"] in hidden or used == {False}


def deciding_source(model: Model) -> Conclusions:
    for row in deciding_rows(model):
        said = (
            f"{named(row, 'source')} nearly decides the outcome alone. "
            f"Patients for whom it was just recorded have {odds(row)} the odds of the others."
        )
        ask = "Ask a clinician whether it is known in time, and whether such patients need a prediction."
        if used := next((link for link in _links_of(model, row) if link["finding"] in _SAID), None):
            # The graph may be of another split, so the fall is from its own AUROC.
            whole, left = model.rows("analyses", analysis=used["analysis"])[0]["auroc"], used["auroc_without"]
            without = (
                ""
                if None in (whole, left)
                else f": without it, its AUROC is {model.tables.about}{score(left)}"
            )
            without += f", a fall of {score(whole - left)}" if without and whole - left >= 0.005 else ""
            own = problem(f"{said} The model uses it{without}.", f"{ask} If not, leave it out and run again.")
        elif does_without(model, row):
            own = question(f"{said} The model does not rely on it.", ask)
        else:
            possible = model.facts["can_be_asked"] and not model.rows("analyses")
            graph = " An effect graph would show that." if possible else ""
            own = question(f"{said} Nothing here shows whether the model uses it.{graph}", ask)
        yield replace(own, subject=row["source"])


def surest(links: pl.DataFrame, finding: str) -> list[Row]:
    """First those whose interval lies farthest from no effect, or from a model that is wrong."""
    claim = pl.lit(0.0) if finding == "learned" else pl.col("model_effect")
    gap = pl.max_horizontal(pl.col("data_low") - claim, claim - pl.col("data_high"))
    own = links.filter(finding=finding).drop_nulls("data_effect")
    return own.sort(-gap, "source", "target", nulls_last=True).head(2).to_dicts()


def link_sentence(link: Row, analysis: Row) -> str:
    instead = f" rather than {named(link, 'reference')}" if link["reference"] else ""
    target = "the outcome" if analysis["input"] == "outcome" else named(link, "target")
    says = _MORE[analysis["scale"]].format(target=target, times=ratio(link["model_effect"]))
    shown = interval(link["data_effect"], link["data_low"], link["data_high"], ratio, " times")
    return f"With {named(link, 'source')}{instead}, the model {says}; the data shows {shown}."


def _of_analysis(model: Model, analysis: Row) -> Conclusions:
    every = model.tables.frame("links", analysis=analysis["analysis"])
    # A deciding source has a conclusion of its own, and no model should be told to learn it.
    deciding = pl.col("source").is_in([row["source"] for row in deciding_rows(model)])
    nameable = every.filter(~deciding, pl.col("n_pathways") >= FEWEST_NAMED, analysis["input"] != "text")
    n = {key: analysis[f"n_{key}"] - len(every.filter(deciding, finding=key)) for key in (*_SAID, "missed")}
    mend = "Train it again on more data." if model.facts["trained_here"] else "Show them to its maker."
    for finding, own in {
        "reversed": problem("It has learned {} backwards.", "Show them to a clinician."),
        "unsupported": question("It assumes {} that the data speaks against.", "Show them to a clinician."),
        "missed": question("It misses {} that the data shows.", mend),
        "unclear": question("There is too little data to check {} that it assumes."),
        "learned": fine("It has learned {} that the data bears out."),
    }.items():
        if n[finding] > 0:
            examples = surest(nameable, finding)[: {"learned": 2, "unclear": 0}.get(finding, 1)]
            said = own.sentence.format(count(n[finding], "association"))
            yield replace(own, sentence=" ".join([said, *(link_sentence(x, analysis) for x in examples)]))
    if withheld := model.tables.withheld("links", analysis["analysis"]):
        said = f"These counts leave out {withheld:,} of the {count(analysis['n_links'], 'pair')} that were tested."
        yield question(f"{said} Too few people stand behind them.", "The private report has them.")
    elif not analysis["n_links"]:
        yield question("There is too little data to say what its predictions rest on.")
    elif not any(analysis[f"n_{key}"] for key in n):
        yield question("Nothing that was tested moves its predictions by 1.5 times or more.")


def links(model: Model) -> Conclusions:
    analyses = model.rows("analyses", "analysis")
    for analysis in analyses:
        name = analysis["analysis"]
        for own in _of_analysis(model, analysis):
            said = f"In `{name}`: " * (len(analyses) > 1) + own.sentence
            yield replace(own, sentence=said, subject=name, evidence=("effect", name))
