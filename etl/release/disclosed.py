"""A study's disclosed tables: what a release, a report and a worksheet are all made from."""

from collections.abc import Mapping, Sequence

from attendb.analytics.disclosure import DEFAULT_FLOOR, control
from attendb.analytics.disclosure.control import NEW_LEDGER, Disclosure
from attendb.analytics.disclosure.ledger import FILE, Mark, open_ledger
from attendb.errors import StudyError
from attendb.etl.pipeline.owner import original
from attendb.etl.pipeline.plan import Key, plan
from attendb.etl.pipeline.study import Study
from attendb.etl.release.settings import Release
from attendb.etl.release.versions import Versions, read_manifest
from attendb.etl.runs.workspace import Workspace
from attendb.etl.texts.settings import TextDataset
from attendb.etl.upkeep import migrate_warehouse


def study_units(workspace: Workspace) -> dict[Key, tuple[Key, ...]]:
    """What the study names now, with what each needs. The warehouse may hold more, which stays there."""
    tasks = plan(workspace.study)
    return {(task.kind, task.name): task.needs for task in tasks if task.kind not in ("checks", "release")}


def one_document_per_person(study: Study) -> list[str]:
    return [
        name
        for name, spec in study.datasets.items()
        if isinstance(spec, TextDataset) and spec.one_document_per_person
    ]


def _require_current(workspace: Workspace) -> None:
    if not workspace.warehouse.is_current():
        migrate_warehouse(workspace.warehouse)


def disclosed(workspace: Workspace, units: Mapping[Key, Sequence[Key]] | None = None) -> Disclosure:
    """The tables under the release's floor, or else the default. The ledger records them as disclosed."""
    study = workspace.study
    _require_current(workspace)
    if study.release:
        check_folder(workspace, study.release)
    floor = study.release.floor if study.release else DEFAULT_FLOOR
    stated = one_document_per_person(study)
    return control.disclose(
        workspace.warehouse, units or study_units(workspace), floor, study.keep_versions, stated
    )


def undisclosed(workspace: Workspace) -> Disclosure:
    """The same tables with no control at all, for the private report."""
    _require_current(workspace)
    return control.undisclosed(workspace.warehouse, study_units(workspace))


def ledger_mark(workspace: Workspace) -> Mark:
    with open_ledger(workspace.warehouse) as ledger:
        return ledger.mark()


def check_folder(workspace: Workspace, spec: Release) -> None:
    """Refuse a folder that is not for sharing, or that holds a release which this study's ledger knows nothing of."""
    folder, warehouse = spec.path.resolve(), workspace.warehouse
    if folder.exists() and not folder.is_dir():
        raise StudyError(f"release.path: {spec.path} is a file. Name a folder.")
    if warehouse.path.resolve().is_relative_to(folder) or folder.is_relative_to(warehouse.folder.resolve()):
        raise StudyError(
            f"release.path: {spec.path} overlaps the warehouse, and is meant to be shared. Give it a folder of its own."
        )
    if rival := original(
        workspace.path,
        warehouse,
        lambda other: bool(other.release and other.release.path.resolve() == folder),
    ):
        raise StudyError(f"release.path: {spec.path} belongs to the study {rival}. Choose another `path`.")
    policy = read_manifest(Versions(spec.path).current).get("policy")
    if not policy or workspace.new_ledger:
        return
    if not ledger_mark(workspace).follows(Mark(policy["ledger"], policy.get("cohorts_in_ledger", 0))):
        raise StudyError(
            f"release.path: {spec.path} holds a release that this study's ledger does not know. If it is another "
            f"study's, choose another `path`. If it is this one's, restore {warehouse.folder / FILE} from a backup. "
            f"{NEW_LEDGER}"
        )
