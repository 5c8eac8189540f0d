"""Delphi's own files: rows of patient, age in days and token, and the list that names the tokens."""

import re
from pathlib import Path

import numpy as np
import polars as pl

from attendb.errors import InputError
from attendb.etl.tables.files import read_lines, reading
from attendb.etl.visits.folders import Tables, dataset_files
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staging

ROWS = 1_000_000
_COLUMNS = pl.Schema({"patient_id": pl.String(), "age_days": pl.Float64(), "id": pl.Int64()})


def read_labels(path: Path) -> dict[str, str]:
    """Each token with its name, in the order of their ids. The token of `A00 (cholera)` is `A00`, the first time."""
    names = [re.sub(r'^"(.*)"$', r"\1", line.strip()).replace('""', '"') for line in read_lines(path)]
    while names and not names[-1]:
        names.pop()
    if [name.casefold() for name in names[:4]] != ["padding", "no event", "female", "male"]:
        raise InputError(
            f"{path} does not begin with Padding, No event, Female and Male. Give Delphi's own labels.csv."
        )
    labels: dict[str, str] = {}
    for row, name in enumerate(names, 1):
        coded = re.fullmatch(r"([A-Z]\d\d) \(?(.*?)\)?", name)
        token, label = coded.groups() if coded and coded[1] not in labels else (name, name)
        if not token or token in labels:
            raise InputError(f"{path}, row {row}: the name is empty or repeats an earlier one. Correct it.")
        labels[token] = label
    return labels


def tables(dataset: VisitsDataset) -> Tables:
    found = dataset_files(dataset)
    events = [path for path in found if path.suffix == ".bin"] or found
    return {"events": events, "labels": list(filter(None, [dataset.labels]))}


def read(dataset: VisitsDataset, staging: Staging) -> None:
    assert dataset.labels
    labels = read_labels(dataset.labels)
    tokens = pl.DataFrame({"code": list(labels), "label": list(labels.values())})
    for path in staging.each(tables(dataset)["events"]):
        with reading(path):
            if not path.stat().st_size or path.stat().st_size % 12:
                raise InputError(
                    f"{path} is not made of rows of three 4-byte integers. Give Delphi's train.bin or val.bin."
                )
            events = np.memmap(path, "<u4", "r").reshape(-1, 3)
        for start in range(0, len(events), ROWS):
            rows = pl.DataFrame(events[start : start + ROWS].astype(np.int64), list(_COLUMNS), orient="row")
            rows = rows.cast(_COLUMNS).with_columns(pl.col("id") + 1, _row=pl.int_range(pl.len()) + start + 1)
            staging.counts["rows read"] += len(rows)
            unknown = f"the token is not in {dataset.labels.name}. Use the labels of this export"
            rows = staging.bad_rows.sift(rows, pl.col("id") >= len(tokens), path, unknown)
            sex = pl.col("id").replace_strict({2: "F", 3: "M"}, default=None)
            staging.add("diagnoses", path, rows.hstack(tokens[rows["id"]]).with_columns(sex=sex).drop("id"))
            deaths = rows.filter(id=list(labels).index("Death")) if "Death" in labels else rows.clear()
            staging.add_deaths(path, deaths.drop("id"))
