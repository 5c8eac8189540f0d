"""Loading visits: does ten times the rows take ten times as long, and does memory stay within the limit?

Each load is an `attendb run` in a process of its own, so that its peak memory is its own.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb

MEMORY_LIMIT_MB = 512
ROWS_A_PATIENT = 25

# Rows in no order, with dotted codes, day-first dates and a birth date on each, as in a discharge extract.
_EXTRACT = """
    SELECT
        'P' || patient AS patient_id,
        strftime(DATE '2005-01-01' + (hash(patient, hash(i) % 8) % 6000)::INTEGER, '%d/%m/%Y') AS date,
        strftime(DATE '1930-01-01' + (hash(patient) % 25000)::INTEGER, '%d/%m/%Y') AS birth_date,
        ['I', 'J', 'K', 'M'][1 + (hash(i, 1) % 4)::INTEGER] || (10 + hash(i, 2) % 80) || '.' || i % 10 AS code
    FROM (SELECT i, hash(i, 0) % ($rows // $rows_a_patient) AS patient FROM range($rows) AS numbers (i))
"""

# VmHWM, unlike ru_maxrss, does not start from the peak of the parent process.
_RUN = """
import json, logging, pathlib, re, sys, time
import attendb
logging.disable(logging.WARNING)
attendb.run(sys.argv[1], log="none")  # a few rows: imports and code lists are no part of the rate
peak = lambda: int(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]) * 1024 / 1e6
idle, start, cpu = peak(), time.perf_counter(), time.process_time()
attendb.run(sys.argv[2], log="none")
seconds, cpu = time.perf_counter() - start, time.process_time() - cpu
print(json.dumps({"seconds": seconds, "cpu": cpu, "peak": peak(), "idle": idle}))
"""


def _study(folder: Path, name: str, rows: int) -> Path:
    with duckdb.connect() as con:
        con.execute("SET enable_progress_bar = false")
        extract = con.sql(_EXTRACT, params={"rows": rows, "rows_a_patient": ROWS_A_PATIENT})
        extract.write_csv(str(folder / f"{name}.csv"))
    study = folder / f"{name}.toml"
    dataset = f'[datasets.stays]\nformat = "visits"\npath = "{name}.csv"\n'
    study.write_text(
        f'warehouse = "{name}.duckdb"\nmemory_limit = "{MEMORY_LIMIT_MB}MB"\n{dataset}', encoding="utf-8"
    )
    return study


def _load(rows: int) -> dict[str, float]:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        studies = _study(folder, "few", 1000), _study(folder, "all", rows)
        done = subprocess.run([sys.executable, "-c", _RUN, *studies], stdout=subprocess.PIPE, check=True)
        with duckdb.connect(folder / "all.duckdb", read_only=True) as con:
            [(read,)] = con.sql("SELECT n FROM load_counts WHERE item = 'diagnoses read'").fetchall()
        if read != rows:
            raise AssertionError(f"{read:,} of {rows:,} rows were loaded")
        return json.loads(done.stdout.splitlines()[-1])


def measure(quick: bool) -> dict[str, float]:
    rows = 50_000 if quick else 500_000
    small, large = _load(rows), _load(10 * rows)
    return {
        "load_time_for_10x_rows": large["seconds"] / small["seconds"],
        "load_cpu_for_10x_rows": large["cpu"] / small["cpu"],
        "load_rows_per_second": 10 * rows / large["seconds"],
        "load_rows_per_cpu_second": 10 * rows / large["cpu"],
        "load_peak_mb": large["peak"],
        "load_idle_mb": large["idle"],
        "load_peak_of_limit": large["peak"] / MEMORY_LIMIT_MB,
    }


if __name__ == "__main__":
    print(json.dumps(measure(quick="--quick" in sys.argv), indent=2))
