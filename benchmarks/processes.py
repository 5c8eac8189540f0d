"""Work in a process of its own, so that its peak memory and its imports are its own."""

import re
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_mb: float
    result: Any


def _measured(work: Callable[..., object], *arguments: object) -> Cost:
    started, cpu = time.perf_counter(), time.process_time()
    result = work(*arguments)
    # VmHWM, unlike ru_maxrss, does not start from the peak of the parent process.
    peak = int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6
    return Cost(time.perf_counter() - started, time.process_time() - cpu, peak, result)


def alone(work: Callable[..., object], *arguments: object) -> Cost:
    with ProcessPoolExecutor(1, get_context("spawn")) as process:
        return process.submit(_measured, work, *arguments).result()


def run_stages(study: Path, only: str | None = None) -> dict[str, float]:
    """Run a study, and return the seconds of each stage that was built."""
    import attendb

    steps = attendb.run(study, only=only, log="none").steps
    return {f"{step.kind} {step.name} {step.stage}": step.seconds for step in steps if step.outcome == "done"}
