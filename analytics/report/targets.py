"""A row of `target_scores` in words, for the report and the terminal alike."""

from collections.abc import Mapping
from typing import Any

from attendb.analytics.report.formats import decimal, percent


def share(row: Mapping[str, Any], name: str, stem: str) -> str:
    """Such as `80% (71% to 87%)`."""
    interval = (
        ""
        if row[f"{stem}_low"] is None
        else f" ({percent(row[f'{stem}_low'])} to {percent(row[f'{stem}_high'])})"
    )
    return percent(row[name]) + interval


def failing(row: Mapping[str, Any] | None, known: str) -> str | None:
    """What must be said before all else, if anything. `known` is what the baseline reads."""
    if row and row["discriminates"] is False:
        return "The model was not shown to tell those who have the target from those who do not."
    if row and row["beats_baseline"] is False:
        return f"The model was not shown to predict the target better than {known}."
    return None


def baseline_reads(holds: str) -> str:
    return (
        "the length of the text alone" if holds == "text" else "age, sex and the length of the history alone"
    )


def figures(row: Mapping[str, Any], known: str) -> list[str]:
    sentences = []
    if row["recall"] is not None:
        alarms = (
            f", and for {share(row, 'false_alarm_rate', 'false_alarm')} of the controls, who do not have it"
        )
        alone = ". There are too few controls to show how often it does so wrongly"
        sentences.append(
            f"It names the target for {share(row, 'recall', 'recall')} of the cases"
            f"{alone if row['false_alarm_rate'] is None else alarms}."
        )
    if row["auroc"] is not None:
        interval = f"{decimal(row['auroc_low'])} to {decimal(row['auroc_high'])}"
        sentences.append(
            f"Its AUROC is {decimal(row['auroc'])} ({interval}), against {decimal(row['baseline_auroc'])} for {known}."
        )
    return sentences
