"""How many cores a run works on, and how its threads wait."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path

from threadpoolctl import threadpool_limits

from attendb.etl.study.loading import read_keys
from attendb.etl.study.settings import MOST_THREADS

# After each operation torch's idle threads spin for milliseconds, on cores that the one they wait for may need. This
# is about what it costs to wake them instead.
SPINS = "1000"
# Between two of Python's collections. At its 700, they walk all of torch's objects again and again.
NEW_OBJECTS = 50_000


@contextmanager
def working_on(study: Path) -> Iterator[None]:
    """Enter it before torch and polars are imported, since they read the environment then."""
    typed, stated = read_keys(study).get("threads"), os.environ.get("OMP_NUM_THREADS", "")
    threads = int(stated) if stated.isdecimal() else 0
    if isinstance(typed, int) and 0 < typed <= MOST_THREADS:  # any other is refused when the study is read
        threads = typed
    if not threads:
        from joblib import cpu_count

        threads = cpu_count()
    wanted = {"OMP_NUM_THREADS": str(threads), "POLARS_MAX_THREADS": str(threads)}
    if "OMP_WAIT_POLICY" not in os.environ:
        wanted["GOMP_SPINCOUNT"] = os.environ.get("GOMP_SPINCOUNT", SPINS)
    with ExitStack() as undo:
        undo.callback(os.environ.update, {name: os.environ[name] for name in wanted if name in os.environ})
        for name in wanted:
            undo.callback(os.environ.pop, name)
        os.environ.update(wanted)
        undo.callback(gc.set_threshold, *gc.get_threshold())
        gc.set_threshold(NEW_OBJECTS)
        if (torch := sys.modules.get("torch")) and torch.get_num_threads() > threads:
            undo.callback(torch.set_num_threads, torch.get_num_threads())
            torch.set_num_threads(threads)
        import_module("numpy")
        # numpy's products are small here, and its threads spin too.
        undo.enter_context(threadpool_limits(1, "blas"))
        yield
