"""The release: disclose, publish a version, and copy it to PostgreSQL. An unchanged study does none of it."""

from datetime import datetime

from attendb.analytics.disclosure.control import policy_digest
from attendb.errors import AttendbError, StudyError
from attendb.etl.release.disclosed import disclosed, study_units
from attendb.etl.release.postgres import copy_release
from attendb.etl.release.publish import WRITE_ERRORS, is_intact, presentation, publish
from attendb.etl.release.tables import documented, manifest_table
from attendb.etl.release.versions import Versions
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit
from attendb.etl.study.release import Postgres, Release


def build(unit: Unit, spec: Release) -> None:
    _check(unit, spec)
    workspace = unit.workspace
    with unit.warehouse.read() as con:
        query = "SELECT result_id, created_at::TEXT FROM results WHERE kind <> 'release' ORDER BY result_id"
        results = con.execute(query).fetchall()
    current = Versions(spec.path, spec.readers).current
    unit.stage(
        "publish",
        lambda result: _publish(unit, spec, result),
        config=spec.model_dump(exclude={"postgres"}) | {"presentation": presentation(workspace, spec)},
        inputs={
            "results": workspace.digest(results, list(study_units(workspace))),
            "policy": policy_digest(),
        },
        usable=lambda result: is_intact(workspace, current, result.details["digest"]),
    )
    if server := spec.postgres:
        published = unit.results["publish"].details
        unit.stage(
            "postgres",
            lambda result: _copy(unit, server, published["version"], published["created_at"]),
            config=server,
            inputs={"release": workspace.digest(published)},
        )


def _check(unit: Unit, spec: Release) -> None:
    for name, audit in unit.study.audits.items():
        if audit.min_pathways < spec.floor:
            raise StudyError(
                f"audits.{name}.min_pathways is {audit.min_pathways}, under the release's floor of {spec.floor}, so "
                f"nothing was released. Set min_pathways = {spec.floor} or more."
            )
    if spec.path.exists() and not spec.path.is_dir():
        raise StudyError(f"release.path: {spec.path} is a file. Name a folder.")
    folder, warehouse = spec.path.resolve(), unit.warehouse
    if warehouse.path.resolve().is_relative_to(folder) or folder.is_relative_to(warehouse.folder.resolve()):
        raise StudyError(
            f"release.path: {spec.path} overlaps the warehouse, and is meant to be shared. Give it a folder of its own."
        )


def _publish(unit: Unit, spec: Release, result: Result) -> None:
    disclosure = disclosed(unit.workspace)
    try:
        manifest = publish(unit.workspace, spec, disclosure)
    except WRITE_ERRORS as error:
        raise AttendbError(
            f"Cannot write the release in {spec.path}: {error}. Readers keep a complete version. "
            "Free some space or check the folder's rights, then run again."
        ) from error
    result.details |= {key: manifest[key] for key in ("digest", "version", "created_at")}
    result.extra_rows = sum(table["rows"] for table in manifest["tables"].values())
    for kind, name, shown, reason in disclosure.tables["held_back"].iter_rows():
        result.cautions[f"held back {kind} {name}"] = (
            f"The {kind} `{name}` is held back; the release shows {shown}. {reason}"
        )


def _copy(unit: Unit, server: Postgres, version: int, created_at: str) -> None:
    disclosure = disclosed(unit.workspace)  # from the ledger by now, and the same as was published
    tables = documented(disclosure)
    written = datetime.fromisoformat(created_at).replace(tzinfo=None)
    copy_release(
        server, [*tables, manifest_table(tables, version, written, disclosure.floor)], unit.warehouse.wait
    )
