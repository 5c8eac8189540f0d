"""Predictions for new input, by whichever kind of model the study names."""

from pathlib import Path

import polars as pl

from attendb.errors import StudyError
from attendb.etl.pipeline.plan import MODEL_STEPS, step_module
from attendb.etl.runs.workspace import Workspace
from attendb.etl.study.base import suggest


def predict_file(workspace: Workspace, name: str, path: Path) -> pl.DataFrame:
    models = workspace.study.models
    if name not in models:
        raise StudyError(f"{workspace.path} has no model named `{name}`. {suggest(name, models)}")
    predictions: pl.DataFrame = step_module(MODEL_STEPS[models[name].kind]).predict(workspace, name, path)
    return predictions
