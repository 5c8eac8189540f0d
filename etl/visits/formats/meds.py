"""The Medical Event Data Standard. It has no visits, so the diagnoses of one day make one."""

from pathlib import Path

import polars as pl

from attendb.etl.visits.folders import dataset_files, table_files
from attendb.etl.visits.settings import VisitsDataset
from attendb.etl.visits.staging import Staging

_EVENT = {"patient_id": ["subject_id", "patient_id"], "date": ["time"], "code": ["code"]}
_ICD = r"(?i)(?:^|/)ICD(?://)?(?<version>9|10)(?:CM)?/+(?<code>[^/]+)$"


def files(dataset: VisitsDataset) -> list[Path]:
    found = table_files(dataset_files(dataset))
    # At the root of a MEDS dataset, the events are under data/, beside metadata/ and labels.
    events = [path for path in found if dataset.path and path.is_relative_to(dataset.path / "data")]
    return events or [path for path in found if path.parent.name != "metadata"]


def read(dataset: VisitsDataset, staging: Staging) -> None:
    code = pl.col("code")
    is_diagnosis = pl.any_horizontal(code.str.starts_with(prefix) for prefix in dataset.code_prefixes)
    for path, events in staging.scan(files(dataset), list(_EVENT), columns=_EVENT):
        facts = events.select(
            "_row",
            "patient_id",
            birth=pl.when(code == "MEDS_BIRTH").then("date"),
            sex=code.str.extract(r"(?i)^(?:GENDER|SEX)/+(.+)$"),
        )
        staging.add("patients", path, facts.filter(pl.any_horizontal(pl.col("birth", "sex").is_not_null())))
        frame = staging.leave_out(events, ~is_diagnosis, "rows of other events")
        if dataset.codes != "verbatim":
            icd = code.str.extract_groups(_ICD).struct
            frame = frame.with_columns(
                code=pl.coalesce(icd.field("code"), code.str.extract("([^/]+)$")),
                icd_version=icd.field("version").cast(pl.Int8),
            )
        staging.add("diagnoses", path, frame)
