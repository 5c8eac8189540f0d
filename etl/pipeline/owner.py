"""Which study a warehouse belongs to. A study may move or be renamed, but two cannot share what it writes."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path

from attendb.errors import StudyError
from attendb.etl.pipeline.study import Study, load_study
from attendb.etl.release.settings import Release
from attendb.models.files import read_json, write_json
from attendb.schema.warehouse import Warehouse

FILE = "study.json"


def _rival(path: Path, others: Iterable[str], claims: Callable[[Study], bool]) -> Path | None:
    """The first of `others` that is another study file, and still `claims` what is in question."""
    for other in map(Path, others):
        try:
            if other.is_file() and not other.samefile(path) and claims(load_study(other)):
                return other
        except StudyError:  # it may be half edited, so only its place is known
            if other.parent.samefile(path.parent):
                return other
        except OSError:
            continue
    return None


def check_owner(path: Path, warehouse: Warehouse) -> None:
    """Refuse the study at `path` if the warehouse is another's."""
    known = read_json(warehouse.folder / FILE, {})
    places = [known["paths"][-1], os.path.normpath(warehouse.folder / known["relative"])] if known else []
    if rival := _rival(path, places, lambda other: other.warehouse.resolve() == warehouse.path.resolve()):
        raise StudyError(
            f"{warehouse.path} belongs to the study {rival}. Give this one its own, as in "
            f'warehouse = "{path.stem}.duckdb" at its top. If it replaces that study, move that file away.'
        )


def claim(path: Path, warehouse: Warehouse) -> None:
    """The caller holds the run lock. An earlier path that still exists is the study that this was copied from."""
    check_owner(path, warehouse)
    here, known = os.path.normpath(path), read_json(warehouse.folder / FILE, {})
    earlier = [other for other in known.get("paths", []) if other != here and os.access(other, os.F_OK)]
    record = {"paths": [*earlier, here], "relative": os.path.relpath(path, warehouse.folder)}
    if record != known:
        write_json(warehouse.folder / FILE, record)


def original(path: Path, warehouse: Warehouse, claims: Callable[[Release], bool]) -> Path | None:
    """The study that this one was copied from, ledger and all, if it still `claims` the same place to publish."""
    earlier = read_json(warehouse.folder / FILE, {}).get("paths", [])
    return _rival(path, earlier, lambda other: bool(other.release and claims(other.release)))
