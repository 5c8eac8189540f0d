import statistics
from functools import partial

import duckdb
import numpy as np
import polars as pl
import pytest

from attendb.analytics import medians
from reference.medians import by_pair, quantile

STATISTICS = {
    0.5: statistics.median,
    "mean": statistics.fmean,
    **{share: partial(quantile, share=share) for share in (0.0, 0.3, 0.9, 1.0)},
}


def scattered(seed, size=240):
    """Unsorted triplets with repeats within pathways, tied weights, gaps in the ids and one heavy pair."""
    rng = np.random.default_rng(seed)
    ends = rng.choice([1, 2, 5, 6, 9], (2, size), p=[0.1, 0.5, 0.2, 0.15, 0.05])
    weight = np.where(rng.random(size) < 0.3, 0.25, rng.random(size)).astype(np.float32)
    pathway = rng.zipf(1.5, size) % 12
    return pl.DataFrame(
        {"pathway_key": pathway, "source_id": ends[0], "target_id": ends[1], "weight": weight}
    )


@pytest.fixture
def con():
    with duckdb.connect() as con:
        con.execute(
            "CREATE TABLE token_facts AS SELECT range AS token_id, 't' || range AS token FROM range(10)"
        )
        yield con


def summary(con, triplets, **options):
    con.register("given", triplets.to_arrow())
    medians.summarise_pairs(con, "found", "FROM given WHERE weight >= $least", {"least": 0}, **options)
    rows = con.execute("FROM found").fetchall()
    assert all((source, target) == (f"t{a}", f"t{b}") for a, b, source, target, *_ in rows)
    found = {(a, b): (weight, count) for a, b, _, _, weight, count in rows}
    assert len(found) == len(rows)
    return found


@pytest.mark.parametrize(("capacity", "scans"), [(1000, 32), (60, 32), (25, 2), (1, 3)])
@pytest.mark.parametrize("seed", range(3))
def test_medians_and_counts_are_exact_however_the_triplets_are_sliced(
    con, monkeypatch, seed, capacity, scans
):
    monkeypatch.setattr(medians, "MOST_SLICE_ROWS", capacity)
    monkeypatch.setattr(medians, "MOST_SCANS", scans)
    triplets = scattered(seed)
    expected = by_pair(triplets.iter_rows(), 3)
    assert 0 < len(expected) < len(by_pair(triplets.iter_rows(), 1))
    assert summary(con, triplets, min_pathways=3) == expected
    assert con.execute("SELECT table_name FROM duckdb_tables() WHERE temporary").fetchall() == [("found",)]


@pytest.mark.parametrize("statistic", STATISTICS)
def test_means_and_quantiles_match_plain_python(con, monkeypatch, statistic):
    monkeypatch.setattr(medians, "MOST_SLICE_ROWS", 40)
    triplets = scattered(7)
    expected = by_pair(triplets.iter_rows(), 2, STATISTICS[statistic])
    found = summary(con, triplets, min_pathways=2, statistic=statistic)
    assert found == {pair: pytest.approx(values, rel=1e-12) for pair, values in expected.items()}


def test_no_triplets_give_no_pairs(con):
    assert summary(con, scattered(0).clear(), min_pathways=1) == {}


def test_slices_shrink_with_the_memory_limit(con):
    con.execute("SET memory_limit = '64MiB'")
    assert medians.slice_rows(con) == 2**26 // medians.BYTES_PER_ROW


@pytest.mark.parametrize("threads", [1, 16])
def test_lists_fit_the_memory_limit_even_when_every_pair_is_different(con, threads):
    rows = 300_000
    limit = rows * medians.LIST_BYTES_PER_ROW + medians.LIST_BYTES_BESIDES
    con.execute(f"SET threads = {threads}; SET memory_limit = '{limit + 2**20}B'")
    con.execute(f"INSERT INTO token_facts SELECT range, 't' FROM range(10, {rows})")
    triplets = f"""
        SELECT 0 AS pathway_key, range // 500 AS source_id, range AS target_id, 0.5::REAL AS weight, true AS counted
        FROM range({rows})"""
    medians.summarise_pairs(con, "found", triplets, {}, min_pathways=1)
    assert con.execute("SELECT count(*), min(weight), max(n_pathways) FROM found").fetchall() == [
        (rows, 0.5, 1)
    ]
