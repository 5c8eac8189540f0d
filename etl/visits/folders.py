"""Find a standard layout's tables by name, in any letter case, file type and depth."""

import re
from pathlib import Path

from attendb.errors import InputError
from attendb.etl.tables.files import find_files
from attendb.etl.visits.settings import VisitsDataset

_TYPE = re.compile(
    r"(\.snappy|\.zstd)?\.(csv|tsv|txt|parquet|xlsx|sas7bdat|xpt|zip)(\.(gz|bz2|xz|zip))?$", re.I
)


def dataset_files(dataset: VisitsDataset) -> list[Path]:
    return find_files(dataset.path) if dataset.path else []


def table_files(paths: list[Path]) -> list[Path]:
    """The tables among these files. One that lies there both packed and unpacked counts once."""
    return list(
        {path.parent / _TYPE.sub("", path.name): path for path in paths if _TYPE.search(path.name)}.values()
    )


def find_table(dataset: VisitsDataset, name: str, *, needed: bool = True, spread: bool = False) -> list[Path]:
    """The files of the table whose name fits this pattern: one file, numbered shards, or a folder of parts.

    Unless it may be `spread` over folders, a table found in two is taken for two exports and refused.
    """
    fits = re.compile(rf"{name}([._-]?\d+)*", re.IGNORECASE).fullmatch
    found = [
        path
        for path in table_files(dataset_files(dataset))
        if fits(_TYPE.sub("", path.name)) or (fits(path.parent.name) and path.parent != dataset.path)
    ]
    if needed and not found:
        raise InputError(
            f'{dataset.path} has no table {name.replace(".*", "*")}, which format "{dataset.format}" needs. '
            "Give the folder that holds the tables, as CSV or Parquet."
        )
    folders = sorted({path.parent for path in found})
    if len(folders) > 1 and not spread:
        raise InputError(
            f"{folders[0]} and {folders[1]} both hold a table {name}. Give the path of one export."
        )
    return found
