"""Writing a report, figure or worksheet where the user says, over nothing but what attendb wrote and nobody changed."""

import hashlib
import os
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock

from attendb.errors import InputError
from attendb.etl.release.outline import Outline
from attendb.etl.runs.files import file_hash
from attendb.etl.runs.workspace import Workspace
from attendb.models.files import read_json, replacing, write_json


def _record(workspace: Workspace) -> Path:
    """The hashes of what this study has written, by path."""
    return workspace.warehouse.folder / "written.json"


def check_output(outline: Outline, path: Path) -> None:
    workspace, release = outline.workspace, outline.release
    if release and path.resolve().is_relative_to(release.path.resolve()):
        raise InputError(
            f"{path} lies in the release folder, which others read and only `attendb run` writes. Choose another place."
        )
    ours = {digest for digests in read_json(_record(workspace), {}).values() for digest in digests}
    if path.is_file() and path.stat().st_size and not (os.access(path, os.R_OK) and file_hash(path) in ours):
        raise InputError(
            f"{path} exists, and is not as this study wrote it. Choose another name, or move it away."
        )


def write_outputs(outline: Outline, contents: Mapping[Path, bytes], mode: int = 0o666) -> None:
    """Replace each file in one step, or refuse them all. A new file has `mode`, less the umask, from its first byte."""
    workspace = outline.workspace
    with FileLock(workspace.folder() / "written.lock", mode=0o600):
        for path in contents:
            check_output(outline, path)
        written = read_json(_record(workspace), {})
        for path, content in contents.items():
            # Noted first, and beside the one before, so that either is known after a crash.
            before = [file_hash(path)] if path.is_file() else []
            written[str(path.resolve())] = [*before, hashlib.sha256(content).hexdigest()]
        write_json(_record(workspace), written)
        for path, content in contents.items():
            _write(path, content, mode)


def _write(path: Path, content: bytes, mode: int) -> None:
    try:
        with replacing(path, mode) as file:
            file.write(content)
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}. Choose another place.") from None
