"""A study's disclosed tables: what a release, a report and a worksheet are all made from."""

from collections.abc import Mapping, Sequence

from attendb.analytics.disclosure import DEFAULT_FLOOR, Key, control
from attendb.analytics.disclosure.control import NEW_LEDGER, Disclosure
from attendb.analytics.disclosure.ledger import FILE, Mark, ledger_mark
from attendb.errors import StudyError
from attendb.etl.release.outline import Outline
from attendb.etl.release.settings import Release
from attendb.etl.release.versions import Versions, read_manifest


def disclosed(outline: Outline, units: Mapping[Key, Sequence[Key]] | None = None) -> Disclosure:
    """The tables under the release's floor, or else the default. The ledger records them as disclosed."""
    if outline.release:
        check_folder(outline, outline.release)
    workspace, floor = outline.workspace, outline.release.floor if outline.release else DEFAULT_FLOOR
    kept, stated = workspace.settings.keep_versions, outline.one_document_per_person
    return control.disclose(workspace.warehouse, units or outline.units, floor, kept, stated)


def check_folder(outline: Outline, spec: Release) -> None:
    """Refuse a folder that is not for sharing, or that holds a release which this study's ledger knows nothing of."""
    workspace = outline.workspace
    folder, warehouse = spec.path.resolve(), workspace.warehouse
    if folder.exists() and not folder.is_dir():
        raise StudyError(f"release.path: {spec.path} is a file. Name a folder.")
    if warehouse.path.resolve().is_relative_to(folder) or folder.is_relative_to(warehouse.folder.resolve()):
        raise StudyError(
            f"release.path: {spec.path} overlaps the warehouse, and is meant to be shared. Give it a folder of its own."
        )
    if rival := outline.original(lambda other: other.path.resolve() == folder):
        raise StudyError(f"release.path: {spec.path} belongs to the study {rival}. Choose another `path`.")
    policy = read_manifest(Versions(spec.path).current).get("policy")
    if not policy or workspace.new_ledger:
        return
    if not ledger_mark(warehouse).follows(Mark(policy["ledger"], policy.get("cohorts_in_ledger", 0))):
        raise StudyError(
            f"release.path: {spec.path} holds a release that this study's ledger does not know. If it is another "
            f"study's, choose another `path`. If it is this one's, restore {warehouse.folder / FILE} from a backup. "
            f"{NEW_LEDGER}"
        )
