"""A study's disclosed tables: what a release and a report are both made from."""

from attendb.analytics.disclosure import DEFAULT_FLOOR
from attendb.analytics.disclosure.control import Disclosure, disclose
from attendb.etl.runs.plan import plan
from attendb.etl.runs.workspace import Workspace


def disclosed(workspace: Workspace) -> Disclosure:
    """The tables of the units that the study names, under its release's floor or else the default."""
    study = workspace.study
    units = {(task.kind, task.name): task.needs for task in plan(study) if task.kind != "release"}
    floor = study.release.floor if study.release else DEFAULT_FLOOR
    return disclose(workspace.warehouse, units, floor, study.keep_versions)
