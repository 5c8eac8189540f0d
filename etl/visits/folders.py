"""Find a dataset's tables; a standard layout's by name, in any letter case, file type and depth."""

import re
from collections.abc import Collection
from pathlib import Path

from attendb.errors import InputError
from attendb.etl.tables.files import TABLE_TYPE, find_files, table_files
from attendb.etl.visits.settings import VisitsDataset

Tables = dict[str, list[Path]]

_NOT_TABLES = r"toml|md|pdf|docx?|html?|log|py|r|sql|part|lock|crc|md5|sha\d*"
_NO_DATA = re.compile(rf"(?i)\.({_NOT_TABLES})$|\.duckdb|^[^.]*$")


def dataset_files(dataset: VisitsDataset) -> list[Path]:
    return find_files(dataset.path) if dataset.path else []


def other_files(paths: list[Path]) -> list[Path]:
    """The files that are of no type that we read, but could hold data."""
    return [path for path in paths if not TABLE_TYPE.search(path.name) and not _NO_DATA.search(path.name)]


def find_tables(dataset: VisitsDataset, needed: Collection[str], optional: Collection[str]) -> Tables:
    """The files of each table whose name fits one of these patterns: a file, numbered shards or a folder."""
    paths = table_files(dataset_files(dataset))
    return {name: _table(dataset, paths, name, name in needed) for name in (*needed, *optional)}


def _table(dataset: VisitsDataset, paths: list[Path], name: str, needed: bool) -> list[Path]:
    fits = re.compile(rf"{name}([\W_]*(part|chunk|shard|batch)?[\W_]*\d.*)?", re.IGNORECASE).fullmatch
    homes = {}
    for path in paths:
        # A folder of parts may be divided further, as in year=2020.
        home = next(folder for folder in path.parents if "=" not in folder.name or folder == dataset.path)
        named = [path] if home == dataset.path else [path, home]
        if any(fits(TABLE_TYPE.sub("", each.name)) for each in named):
            homes[path] = home
    if needed and not homes:
        raise InputError(
            f'{dataset.path} has no table {name.replace(".*", "*")}, which format "{dataset.format}" needs. '
            "Give the folder that holds the tables, as CSV or Parquet."
        )
    folders = sorted(set(homes.values()))
    if len(folders) > 1 and dataset.format != "synpuf":  # whose samples come in a folder each
        raise InputError(
            f"{folders[0]} and {folders[1]} both hold a table {name}. Give the path of one export."
        )
    return list(homes)


def meds_metadata(dataset: VisitsDataset, pattern: str) -> list[Path]:
    root = dataset.path and (dataset.path.parent if dataset.path.name == "data" else dataset.path)
    return table_files(sorted((root / "metadata").glob(pattern))) if root else []


def stem(path: Path) -> str:
    """The name before its number or type: `labs` of `labs_2020.csv`."""
    return re.split(r"[\W_]*[\d.]", path.name)[0]


def namesakes(dataset: VisitsDataset, read: list[Path]) -> list[Path]:
    """The files that were not read, though their names start like that of one that was: `conditions_b.csv`."""
    stems = tuple({stem(path).lower() for path in read} - {"", "concept"})
    others = sorted(set(dataset_files(dataset)).difference(read))
    return [path for path in others if path.name.lower().startswith(stems) and not _NO_DATA.search(path.name)]
