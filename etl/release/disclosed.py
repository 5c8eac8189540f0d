"""A study's disclosed tables: what a release and a report are both made from."""

from attendb.analytics.disclosure import DEFAULT_FLOOR, control
from attendb.analytics.disclosure.control import Disclosure
from attendb.analytics.disclosure.ledger import FILE
from attendb.errors import StudyError
from attendb.etl.release.tables import documented
from attendb.etl.release.versions import Versions, read_manifest
from attendb.etl.runs.plan import Key, plan
from attendb.etl.runs.workspace import Workspace
from attendb.etl.study.release import Release

# If these are as published, a lost ledger has cost nothing.
COHORT_FIGURES = ("cohort_attrition", "global_attention", "token_importance", "ablation_summary")


def study_units(workspace: Workspace) -> dict[Key, tuple[Key, ...]]:
    """What the study names now, with what each needs. The warehouse may hold more, which stays there."""
    return {(task.kind, task.name): task.needs for task in plan(workspace.study) if task.kind != "release"}


def disclosed(workspace: Workspace) -> Disclosure:
    """The tables under the release's floor, or else the default. The ledger records them as disclosed."""
    study = workspace.study
    floor = study.release.floor if study.release else DEFAULT_FLOOR
    disclosure = control.disclose(workspace.warehouse, study_units(workspace), floor, study.keep_versions)
    if study.release:
        _check_ledger(workspace, study.release, disclosure)
    return disclosure


def _check_ledger(workspace: Workspace, spec: Release, disclosure: Disclosure) -> None:
    """A new ledger knows no cohort, so it would pass figures that can be subtracted from those in the folder."""
    last = read_manifest(Versions(spec.path, spec.readers).current)
    if not last or last["policy"]["ledger"] == disclosure.ledger_id:
        return
    hashes = {table.name: table.sha256 for table in documented(disclosure)}
    if any(last["tables"][name]["sha256"] != hashes[name] for name in COHORT_FIGURES):
        raise StudyError(
            f"release.path: {spec.path} was published from another ledger, so nothing shows that the new figures "
            f"differ from those by enough pathways. Restore {workspace.warehouse.folder / FILE} from a backup. Or, "
            "if no reader can have both, start afresh: move that folder away or choose another `path`."
        )


def undisclosed(workspace: Workspace) -> Disclosure:
    """The same tables with no control at all, for the private report."""
    return control.undisclosed(workspace.warehouse, study_units(workspace))
