import gc
import os
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import HealthCheck, settings

os.environ.setdefault("OMP_NUM_THREADS", "1")  # the suite runs one worker per core
gc.set_threshold(50_000)  # a full collection walks all of torch and transformers

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

SHARED = Path(__file__).resolve().parents[2] / "shared"


def _shared(name):
    if not (SHARED / name).is_dir():
        pytest.skip(f"../shared/{name} is absent")
    return SHARED / name


@pytest.fixture(scope="session")
def shared_data():
    return _shared("data")


@pytest.fixture(scope="session")
def shared_cases():
    return _shared("cases")


@pytest.fixture(scope="session", autouse=True)
def fixed_ledger_key():
    """The noise in released figures comes from this key, and must be the same in every run of the tests."""
    with patch("attendb.analytics.disclosure.ledger.token_bytes", bytes):
        yield


@pytest.fixture(scope="module", autouse=True)
def few_openings(request):
    """A run closes its warehouse whenever it pauses, and opening it takes longer than most of its work."""
    hold = {} if request.module.__name__.endswith("test_linger") else {"LONGEST_HOLD": 20, "IDLE_SECONDS": 5}
    with pytest.MonkeyPatch.context() as patched:
        for name, seconds in hold.items():
            patched.setattr(f"attendb.schema.linger.{name}", seconds)
        yield


@pytest.fixture(scope="module")
def small_models_get_verdicts():
    """A model trained on so few patients is otherwise called noise, and its verdicts have no figures to test."""
    with patch("attendb.etl.kinds.behrt.examples.ENOUGH_PATIENTS", 0):
        yield


def pytest_make_parametrize_id(val, argname):
    """Archives hold the time of their making, and parallel workers must give a test the same name."""
    return argname if isinstance(val, bytes) else None
