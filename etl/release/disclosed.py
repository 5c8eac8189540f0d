"""A study's disclosed tables: what a release and a report are both made from."""

from attendb.analytics.disclosure import DEFAULT_FLOOR, control
from attendb.analytics.disclosure.control import Disclosure
from attendb.etl.runs.plan import Key, plan
from attendb.etl.runs.workspace import Workspace


def study_units(workspace: Workspace) -> dict[Key, tuple[Key, ...]]:
    """What the study names now, with what each needs. The warehouse may hold more, which stays there."""
    return {(task.kind, task.name): task.needs for task in plan(workspace.study) if task.kind != "release"}


def disclosed(workspace: Workspace) -> Disclosure:
    """The tables under the release's floor, or else the default. The ledger records them as disclosed."""
    study = workspace.study
    floor = study.release.floor if study.release else DEFAULT_FLOOR
    return control.disclose(workspace.warehouse, study_units(workspace), floor, study.keep_versions)


def undisclosed(workspace: Workspace) -> Disclosure:
    """The same tables with no control at all, for the private report."""
    return control.undisclosed(workspace.warehouse, study_units(workspace))
