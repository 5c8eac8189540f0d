"""The run after 1% more patients, against the run that first loads and audits them. Neither trains.

Its results must be those of a fresh run with the same stored model.
"""

import shutil
import tempfile
from pathlib import Path

from polars.testing import assert_frame_equal

import attendb
from attendb.etl.demo.cohort import synthetic_visits
from benchmarks.processes import alone, run_stages
from benchmarks.scale import count_rows, write_patients, write_study

COMPARED = ["global_attention", "token_importance", "evaluation", "cohort_attrition", "target_scores"]


def measure(quick: bool) -> dict[str, float]:
    patients = 2000 if quick else 100_000
    visits = synthetic_visits(patients + patients // 100, seed=0)
    with tempfile.TemporaryDirectory() as scratch:
        study = write_study(Path(scratch) / "nightly", visits, patients, "small", "few")
        alone(run_stages, study, "next_visit")
        fresh = shutil.copytree(study.parent, Path(scratch) / "fresh") / study.name
        first, before = alone(run_stages, study), count_rows(study, "sequences")
        for grown in (study, fresh):
            write_patients(grown.with_name("stays.parquet"), visits, patients + patients // 100)
        second = alone(run_stages, study)
        assert count_rows(study, "sequences") > before
        assert count_rows(study, "attention_triplets") > 0
        alone(run_stages, fresh)
        for view in COMPARED:
            found = (
                attendb.sql(x.with_name("warehouse.duckdb"), f"FROM {view} ORDER BY ALL")
                for x in (study, fresh)
            )
            assert_frame_equal(*found, rel_tol=1e-3, abs_tol=1e-5)
    return {
        "increment_share": second.seconds / first.seconds,
        "increment_share_of_cpu": second.cpu_seconds / first.cpu_seconds,
        "increment_seconds": second.seconds,
        "increment_first_seconds": first.seconds,
        **{f"increment: {stage}": seconds for stage, seconds in second.result.items()},
    }
