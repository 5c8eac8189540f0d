"""The rows of the view `conclusions`, from the other aggregate views."""

from typing import get_args

import polars as pl

from attendb.analytics.conclusions.conclusion import Severity
from attendb.analytics.conclusions.model import models
from attendb.analytics.conclusions.of_attention import attention
from attendb.analytics.conclusions.of_data import data
from attendb.analytics.conclusions.of_groups import drift, group
from attendb.analytics.conclusions.of_knowledge import knowledge
from attendb.analytics.conclusions.of_links import deciding_source, links
from attendb.analytics.conclusions.of_rivals import baseline
from attendb.analytics.conclusions.of_scores import calibration, discrimination
from attendb.analytics.conclusions.tables import Tables

# Each judge is named after its topic.
_JUDGES = (
    deciding_source, discrimination, baseline, calibration, group, drift, data, links, knowledge, attention,
)  # fmt: skip
_COLUMNS = ["model", "topic", "severity", "subject", "sentence", "advice", "evidence_kind", "evidence_name"]


def conclude(tables: Tables) -> pl.DataFrame:
    """It reads only columns that may leave, so the disclosed tables give conclusions that may leave too."""
    rows = []
    for model in models(tables):
        found = [(judge.__name__.replace("_", " "), own) for judge in _JUDGES for own in judge(model)]
        found.sort(key=lambda pair: get_args(Severity).index(pair[1].severity))
        for rank, (topic, own) in enumerate(found, 1):
            evidence = own.evidence or ("model", model.name)
            rows.append(
                (model.name, topic, own.severity, own.subject, own.sentence, own.advice, *evidence, rank)
            )
    return pl.DataFrame(rows, {**dict.fromkeys(_COLUMNS, pl.String), "rank": pl.Int32}, orient="row")
