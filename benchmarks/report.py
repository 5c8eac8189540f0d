"""The report on a graph of 500 nodes and 20,000 edges: its size, and its times to write, open and redraw."""

import statistics
import sys
import tempfile
import time
from pathlib import Path

from attendb.analytics.report.page import render

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.browser import chromium, opened
from support.reports import random_graph

# Milliseconds from the start of navigation, once the frame after the present one has begun.
_PAINTED = (
    "new Promise(done => requestAnimationFrame(() => requestAnimationFrame(() => done(performance.now()))))"
)


def measure(quick: bool) -> dict[str, float]:
    tables = random_graph(50, 500) if quick else random_graph(500, 20_000)
    started = time.perf_counter()
    html = render(tables, "benchmark").encode()
    writing = time.perf_counter() - started
    openings, redraws = [], []
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        path = Path(folder) / "report.html"
        path.write_bytes(html)
        for _ in range(1 if quick else 5):  # each in a fresh profile, with nothing cached
            with opened(browser, path) as page:
                page.wait_for_selector(".edge", state="attached")
                openings.append(page.evaluate(_PAINTED) / 1000)
                page.get_by_role("slider").focus()
                before = page.evaluate(_PAINTED)
                page.keyboard.press("ArrowRight")
                redraws.append((page.evaluate(_PAINTED) - before) / 1000)
    return {
        "report_megabytes": len(html) / 1e6,
        "report_write_seconds": writing,
        "report_open_seconds": statistics.median(openings),
        "report_slowest_open_seconds": max(openings),
        "report_slider_seconds": statistics.median(redraws),
    }
