"""The demo's stages beside as many busy processes as there are cores, against their time on a quiet machine."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from joblib import cpu_count

from attendb.etl.demo.study import write_demo
from benchmarks.processes import alone, run_stages

SHORTEST = 1.0
"""Seconds. The time of a quicker stage says more of chance than of the load."""


@contextmanager
def _busy_cores() -> Iterator[None]:
    spinning = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(cpu_count())]
    try:
        yield
    finally:
        for process in spinning:
            process.kill()
            process.wait()


def measure(quick: bool) -> dict[str, float]:
    only = "risk" if quick else None
    with tempfile.TemporaryDirectory() as scratch:
        studies = [write_demo(Path(scratch) / name) for name in ("quiet", "busy")]
        quiet = alone(run_stages, studies[0], only)
        with _busy_cores():
            busy = alone(run_stages, studies[1], only)
    slowdowns = {stage: busy.result[stage] / own for stage, own in quiet.result.items() if own >= SHORTEST}
    return {
        "busy_slowdown": max(slowdowns.values()),
        "busy_slowdown_of_the_run": busy.seconds / quiet.seconds,
        **{f"busy: {stage}": slowdown for stage, slowdown in slowdowns.items()},
    }
