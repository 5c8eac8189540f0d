"""What a dataset says of each patient beyond their visits: their split, and their groups."""

from collections.abc import Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

import polars as pl

from attendb.errors import InputError
from attendb.etl.tables.bad_rows import STOP, BadRows, Source, Table
from attendb.etl.tables.table import read_table, scan_table
from attendb.etl.tables.values import require
from attendb.etl.visits.folders import meds_metadata
from attendb.etl.visits.settings import VisitsDataset
from attendb.schema.queries import Connection, append, scalar

MOST_SUBGROUPS = 200
USUAL_IDS = ["subject_id", "person_id", "pat_id", "patid", "mrn", "patient_number"]
PATIENT_IDS = {"patient_id": [*USUAL_IDS, "desynpuf_id", "patient"]}
_USUAL = PATIENT_IDS | {"split": ["set", "subset", "partition"]}
_SPLITS = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("dev", "development", "tuning", "tune", "val", "valid", "validation"), "dev"),
    **dict.fromkeys(("test", "testing", "heldout", "holdout"), "test"),
}


def splits_file(dataset: VisitsDataset) -> Path | None:
    """The study's, or else a MEDS folder's own. MEDS 0.3.0 called that patient_splits."""
    if dataset.splits or dataset.split_column or dataset.format != "meds":
        return dataset.splits
    return next(chain(*(meds_metadata(dataset, f"{who}_splits.*") for who in ("subject", "patient"))), None)


def _split_named(word: pl.Expr, otherwise: str | None = None) -> pl.Expr:
    return word.str.to_lowercase().str.replace_all(r"[\W_]", "").replace_strict(_SPLITS, default=otherwise)


def read_splits(dataset: VisitsDataset, tables: Sequence[Table]) -> pl.DataFrame | None:
    """patient_id and split. MEDS allows further splits, whose patients are in none of ours."""
    source: Source | None = splits_file(dataset)
    if isinstance(source, Path):
        rows = read_table(source, ["patient_id", "split"], usual=_USUAL)
        require(require(rows, "patient_id", source), "split", source)
    elif column := dataset.split_column:
        source, key = str(dataset.path or "the query"), ["patient_id", "split"]
        batches = (x.select("_row", "patient_id", split=column) for x in _tables(dataset, tables, [column]))
        if not (found := [rows.drop_nulls().unique(key, keep="first") for rows in batches]):
            raise InputError(
                f"{source} has no column `{column}` beside the patient's id. Correct split_column."
            )
        rows = pl.concat(found).sort("_row")
    else:
        return _splits_by_folder(dataset, tables) if dataset.format == "meds" else None
    split, is_own = pl.col("split"), dataset.splits or dataset.split_column
    rows = rows.with_columns(_split_named(split, None if is_own else "none"))
    STOP.sift(rows, split.is_null(), source, "`split` is not train, dev or test. Correct it")
    in_two = split.n_unique().over("patient_id") > 1
    STOP.sift(rows, in_two, source, "the patient is in two splits. Keep one")
    return rows.select("patient_id", "split").unique()


def _splits_by_folder(dataset: VisitsDataset, tables: Sequence[Table]) -> pl.DataFrame | None:
    """MEDS tools also keep the shards in data/train, data/tuning and data/held_out."""
    inside = [path for path in tables if isinstance(path, Path) and path.parent != dataset.path]
    named = {x: split for x in inside if (split := pl.select(_split_named(pl.lit(x.parent.name))).item())}
    if len(set(named.values())) < 2:
        return None
    found = pl.concat(
        rows.select(pl.col("patient_id").unique(), split=pl.lit(split))
        for path, split in named.items()
        for rows in scan_table(path, ["patient_id"], usual=PATIENT_IDS, bad_rows=BadRows("reject"))
    )
    splits = found.drop_nulls().unique()
    if splits["patient_id"].is_duplicated().any():
        raise InputError(
            f"{dataset.path}: a patient is in the folders of two splits. Say who is where in `splits`."
        )
    return splits


def _tables(dataset: VisitsDataset, tables: Sequence[Table], names: list[str]) -> Iterator[pl.DataFrame]:
    """The batches of the tables that have one of these columns. In MEDS, an event such as `SITE//A` is one."""
    own_id = ["patient", "id"] if dataset.format == "synthea" else dataset.columns.get("patient_id")
    optional = ["patient_id", *names, *(["code"] if dataset.format == "meds" else [])]
    wishes: dict[str, Any] = {"columns": {"patient_id": own_id} if own_id else {}, "usual": PATIENT_IDS}
    wishes |= {"partial": True, "nulls": dataset.nulls, "sheet": dataset.sheet, "encoding": dataset.encoding}
    for table in tables if dataset.format not in ("fhir", "delphi") else ():
        for batch in scan_table(table, [], optional, bad_rows=BadRows(dataset.bad_rows), **wishes):
            events = [name for name in names if name not in batch] if "code" in batch else []
            patterns = {name: rf"(?i)^{pl.escape_regex(name)}//(.+)" for name in events}
            rows = batch.with_columns(**{name: pl.col("code").str.extract(x) for name, x in patterns.items()})
            if "patient_id" not in rows or not {*names} & {*rows.columns}:
                break
            yield rows


def read_groups(key: str, dataset: VisitsDataset, paths: Sequence[Table]) -> pl.DataFrame:
    """patient_id, attribute and subgroup. A patient with several values, such as sites, is in `several`."""
    found = pl.DataFrame(schema=dict.fromkeys(("patient_id", "attribute", "subgroup"), pl.String))
    names, listed = dataset.groups, filter(None, [dataset.splits])
    beside_splits = (scan_table(path, ["patient_id"], names, usual=PATIENT_IDS) for path in listed)
    for rows in chain(*beside_splits, _tables(dataset, paths, names)):
        if present := [name for name in names if name in rows]:
            values = rows.unpivot(present, index="patient_id").drop_nulls()
            found = pl.concat([found, values.rename({"variable": "attribute", "value": "subgroup"})]).unique()
    for name in names:
        count = found.filter(attribute=name)["subgroup"].n_unique()
        if not count:
            raise InputError(
                f"{key}.groups: no table of the dataset has values in a column `{name}` beside the patient's id. "
                "Correct the name, or add the column to the `splits` file."
            )
        if count > MOST_SUBGROUPS:
            raise InputError(
                f"{key}.groups: `{name}` has {count:,} different values, and the limit is {MOST_SUBGROUPS}. "
                "Group them more coarsely."
            )
    one = pl.when(pl.len() > 1).then(pl.lit("several")).otherwise(pl.col("subgroup").first())
    return found.group_by("patient_id", "attribute").agg(one.alias("subgroup"))


def store_splits(con: Connection, result_id: int, splits: pl.DataFrame, path: Source) -> None:
    con.register("given", splits.to_arrow())
    query = "SELECT coalesce(any_value(g.split), 'none') FROM given AS g WHERE g.patient_id = p.patient_id"
    con.execute(f"UPDATE patient_facts AS p SET split = ({query}) WHERE result_id = ?", [result_id])
    query = "SELECT (count(*), count_if(split = 'none')) FROM patient_facts WHERE result_id = $id"
    everyone, unplaced = scalar(con, query, id=result_id)
    if unplaced == everyone:
        raise InputError(f"{path} names none of the dataset's patients. Write their ids as the dataset does.")
    con.execute("INSERT INTO load_count_facts VALUES (?, 'patients in no split', ?)", [result_id, unplaced])


def store_groups(con: Connection, result_id: int, groups: pl.DataFrame) -> None:
    """Every patient gets a row for each group, if only as `unknown`."""
    patients = con.execute("SELECT patient_id FROM patient_facts WHERE result_id = ?", [result_id]).pl()
    asked = patients.join(groups.select("attribute").unique(), how="cross")
    append(con, "group_facts", asked.join(groups, asked.columns, "left").fill_null("unknown"), result_id)
