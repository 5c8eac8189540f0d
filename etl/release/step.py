"""The release: disclose, publish a version, and copy it to PostgreSQL. An unchanged study does none of it."""

from datetime import datetime
from typing import Any

from attendb.analytics.disclosure.control import policy_digest
from attendb.errors import AttendbError, StudyError
from attendb.etl.release.checks import record_sizes
from attendb.etl.release.disclosed import (
    check_folder,
    disclosed,
    ledger_mark,
    one_document_per_person,
    study_units,
)
from attendb.etl.release.postgres import holds, write_tables
from attendb.etl.release.publish import WRITE_ERRORS, is_intact, presentation, publish
from attendb.etl.release.settings import Postgres, Release
from attendb.etl.release.tables import documented, manifest_table
from attendb.etl.release.versions import Versions
from attendb.etl.runs.results import Result
from attendb.etl.runs.unit import Unit


def build(unit: Unit, spec: Release) -> None:
    _check(unit, spec)
    workspace = unit.workspace
    with unit.warehouse.read() as con:
        query = "SELECT result_id, created_at::TEXT FROM results WHERE kind <> 'release' ORDER BY result_id"
        results = con.execute(query).fetchall()
    current = Versions(spec.path).current
    ledger = ledger_mark(workspace).id
    unit.stage(
        "publish",
        lambda result: _publish(unit, spec, result),
        config=spec.model_dump(exclude={"postgres"}) | {"presentation": presentation(workspace, spec)},
        inputs={
            "results": workspace.digest(
                results, list(study_units(workspace)), one_document_per_person(unit.study), ledger
            ),
            "policy": policy_digest(),
        },
        usable=lambda result: is_intact(workspace, current, result.details["digest"]),
    )
    if server := spec.postgres:
        published = unit.results["publish"].details
        unit.stage(
            "postgres",
            lambda result: _copy(unit, server, published),
            config=server,
            inputs={"release": workspace.digest(published)},
            usable=lambda result: holds(workspace, server, ledger, workspace.digest(published)),
        )


def _check(unit: Unit, spec: Release) -> None:
    for name, audit in unit.study.audits.items():
        if audit.min_pathways < spec.floor:
            raise StudyError(
                f"audits.{name}.min_pathways is {audit.min_pathways}, under the release's floor of {spec.floor}, so "
                f"nothing was released. Set min_pathways = {spec.floor} or more."
            )
    check_folder(unit.workspace, spec)


def _publish(unit: Unit, spec: Release, result: Result) -> None:
    disclosure = disclosed(unit.workspace)
    try:
        manifest = publish(unit.workspace, spec, disclosure)
    except WRITE_ERRORS as error:
        raise AttendbError(
            f"Cannot write the release in {spec.path}: {error}. Readers keep a complete version. "
            "Free some space or check the folder's rights, then run again."
        ) from error
    with unit.warehouse.write() as con:
        record_sizes(con, unit.workspace)
    result.details |= {key: manifest[key] for key in ("digest", "version", "created_at")}
    result.extra_rows = sum(table["rows"] for table in manifest["tables"].values())
    for kind, name, shown, reason in disclosure.tables["held_back"].iter_rows():
        result.cautions[f"held back {kind} {name}"] = (
            f"The {kind} `{name}` is held back; the release shows {shown}. {reason}"
        )


def _copy(unit: Unit, server: Postgres, published: dict[str, Any]) -> None:
    workspace = unit.workspace
    disclosure = disclosed(workspace)  # from the ledger by now, and the same as was published
    tables = documented(disclosure)
    written = datetime.fromisoformat(published["created_at"]).replace(tzinfo=None)
    tables.append(manifest_table(tables, published["version"], written, disclosure.floor))
    write_tables(workspace, server, disclosure.ledger.id, tables, workspace.digest(published))
