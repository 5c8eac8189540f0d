"""Whole commands as a user times them, on the demo: the demo itself, then --help, sql and an unchanged run."""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def _seconds(repeats: int, *arguments: object) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        subprocess.run(
            [sys.executable, "-m", "attendb", *map(str, arguments)], check=True, capture_output=True
        )
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def measure(quick: bool) -> dict[str, float]:
    repeats = 1 if quick else 7
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        return {
            "demo_seconds": _seconds(1, "demo", folder),
            "help_seconds": _seconds(repeats, "--help"),
            "sql_seconds": _seconds(repeats, "sql", folder / "warehouse.duckdb", "FROM verdicts"),
            "unchanged_run_seconds": _seconds(repeats, "run", folder / "study.toml"),
        }
