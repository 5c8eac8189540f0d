"""Bounded memory and linear time: medians of 200 million triplets, and ten times the patients.

Each measurement has a process of its own, so that its peak memory is its own. They take minutes, and run once.
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import attendb
from attendb.analytics.medians import summarise_pairs
from attendb.analytics.queries import SQL
from attendb.etl.demo.cohort import synthetic_reference, synthetic_visits
from attendb.schema.warehouse import Warehouse
from benchmarks.processes import alone, run_stages
from benchmarks.triplets import RESULT, write_triplets

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

MEMORY_LIMIT = "512MB"
HEAVY_TOKENS = (
    10  # of 27. With the commonest code's own draws, its pair with itself is a fifth of all triplets
)
STUDY = """
memory_limit = "{memory_limit}"
device = "cpu"
datasets.stays = {{ format = "visits", path = "stays.parquet" }}
datasets.few = {{ format = "visits", path = "few.parquet" }}
models.next_visit = {{ kind = "behrt", dataset = "{trained_on}", preset = "{preset}", pretrain_epochs = 1, epochs = 1 }}

[audits.pressure]
model = "next_visit"
dataset = "stays"
split = "all"
targets = ["I10"]
experts = {{ synthetic = "reference.csv" }}
"""
EFFECTS = f"""
memory_limit = "{MEMORY_LIMIT}"
datasets.stays = {{ format = "visits", path = "visits.parquet", codes = "verbatim" }}
models.m = {{ kind = "python", dataset = "stays" }}
effects.links = {{ model = "m" }}
"""


def _some_medians(path: Path) -> list[tuple]:
    """Compute all of G. Return the pair in the most pathways, and a few others."""
    with Warehouse(path, MEMORY_LIMIT).read() as con:
        summarise_pairs(con, "g", SQL.text("audit_triplets"), {"sequences": RESULT}, min_pathways=5)
        ranked = "SELECT source_id, target_id, weight, n_pathways FROM g ORDER BY n_pathways DESC"
        return [con.execute(f"{ranked} LIMIT 1 OFFSET {rank}").fetchone() for rank in (0, 1, 100, 10_000)]


def _medians(folder: Path, count: int) -> dict[str, float]:
    path = folder / "triplets.duckdb"
    count = write_triplets(path, count, HEAVY_TOKENS)
    cost, sizes = alone(_some_medians, path), []
    with Warehouse(path).read() as con:
        for source, target, weight, n_pathways in cost.result:
            query = "SELECT weight, sequence_key FROM triplet_facts WHERE source_id = ? AND target_id = ?"
            pair = con.execute(query, [source, target]).fetchnumpy()
            assert weight == np.median(pair["weight"].astype(np.float64))
            assert n_pathways == len(np.unique(pair["sequence_key"]))
            sizes.append(len(pair["weight"]))
    return {
        "bounded_triplets": count,
        "bounded_heaviest_pair_share": max(sizes) / count,
        "bounded_seconds": cost.seconds,
        "bounded_cpu_seconds": cost.cpu_seconds,
        "bounded_peak_mb": cost.peak_mb,
        "bytes_a_triplet": path.stat().st_size / count,
    }


def write_patients(path: Path, visits: pl.DataFrame, count: int) -> None:
    visits.filter(pl.col("patient_id").rank("dense") <= count).write_parquet(path)


def write_study(folder: Path, visits: pl.DataFrame, patients: int, preset: str, trained_on: str) -> Path:
    folder.mkdir()
    write_patients(folder / "stays.parquet", visits, patients)
    write_patients(folder / "few.parquet", visits, 500)
    synthetic_reference(0.9, 0.05, 0).write_csv(folder / "reference.csv")
    study = folder / "study.toml"
    study.write_text(STUDY.format(memory_limit=MEMORY_LIMIT, preset=preset, trained_on=trained_on))
    return study


def count_rows(study: Path, rows: str) -> int:
    return attendb.sql(study.with_name("warehouse.duckdb"), f"SELECT count(*) FROM {rows}").item()


def _growth(folder: Path, visits: pl.DataFrame, patients: int) -> dict[str, float]:
    """Whole runs from nothing: loading, training the small preset, and an audit with every default."""
    studies = [write_study(folder / str(n), visits, n, "small", "stays") for n in (patients // 10, patients)]
    small, large = (alone(run_stages, study) for study in studies)
    few, many = (count_rows(study, "attention_triplets") for study in studies)
    assert few > 0
    return {
        "run_time_for_10x_patients": large.seconds / small.seconds,
        "run_cpu_for_10x_patients": large.cpu_seconds / small.cpu_seconds,
        "run_memory_for_10x_patients": large.peak_mb / small.peak_mb,
        "run_triplets_for_10x_patients": many / few,
        "run_large_seconds": large.seconds,
        "run_large_peak_mb": large.peak_mb,
    }


def _effect_graph(study: Path) -> None:
    from support.links import World

    attendb.run(study, log="none", objects={"m": World().model("flawed")})


def _effects_growth(folder: Path, patients: int) -> dict[str, float]:
    from support.links import World

    costs = []
    for count in (patients // 10, patients):
        (own := folder / f"effects {count}").mkdir()
        World().visits(count).write_parquet(own / "visits.parquet")
        (own / "study.toml").write_text(EFFECTS)
        costs.append(alone(_effect_graph, own / "study.toml"))
    few, many = costs
    return {"effects_memory_for_10x": many.peak_mb / few.peak_mb, "effects_peak_mb": many.peak_mb}


def measure(quick: bool) -> dict[str, float]:
    patients = 2000 if quick else 100_000
    visits = synthetic_visits(patients, seed=0)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        return {
            **_medians(folder, 2_000_000 if quick else 200_000_000),
            **_growth(folder, visits, patients),
            **_effects_growth(folder, patients // 10),
        }


if __name__ == "__main__":
    print(json.dumps(measure(quick="--quick" in sys.argv), indent=2))
