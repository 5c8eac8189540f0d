"""A few seeded audits of each kind from the calibration benchmark."""

import shutil

import pytest

from attendb.benchmarks.calibration import rates
from attendb.schema.warehouse import Warehouse
from support.studies import empty_warehouse


@pytest.fixture(scope="module")
def con(tmp_path_factory):
    path = shutil.copy(empty_warehouse(), tmp_path_factory.mktemp("calibration") / "warehouse.duckdb")
    with Warehouse(path).connect(read_only=False) as con:
        yield con


@pytest.mark.parametrize("model", ["random", "uniform", "hubs"])
def test_a_model_that_learned_no_link_is_seldom_above_chance(con, model):
    assert rates(con, model, 10, resamples=20)["above_chance"] <= 0.1


def test_hubs_that_pass_with_the_help_of_cooccurrence_are_doubted(con):
    found = rates(con, "hubs_and_cooccurrence", 4, resamples=20)
    assert found["undoubted"] == 0 < found["above_chance"]


def test_twice_the_attention_is_found(con):
    found = rates(con, "twice", 4, resamples=20)
    assert found["above_chance"] == found["undoubted"] == found["beats_cooccurrence"] == 1


def test_a_copy_of_the_counts_does_not_beat_them(con):
    assert rates(con, "copies_counts", 4, resamples=50)["beats_cooccurrence"] == 0
