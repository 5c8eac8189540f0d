import statistics
from collections import Counter
from functools import partial

import duckdb
import numpy as np
import polars as pl
import pytest

from attendb.analytics import medians
from attendb.analytics.queries import SQL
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


def summary(con, triplets, statistic=0.5, **options):
    options["figures"] = {"weight": ("weight", statistic)}
    con.register("given", triplets.to_arrow())
    medians.summarise_pairs(con, "found", "FROM given WHERE weight >= $least", {"least": 0}, **options)
    rows = con.execute(
        "SELECT source_id, target_id, source, target, weight, n_pathways, largest_share FROM found"
    ).fetchall()
    assert all((source, target) == (f"t{a}", f"t{b}") for a, b, source, target, *_ in rows)
    for a, b, *_, largest_share in rows:
        occurrences = Counter(triplets.filter(source_id=a, target_id=b)["pathway_key"])
        assert largest_share == max(occurrences.values()) / occurrences.total()
    found = {(a, b): (weight, count) for a, b, _, _, weight, count, _ in rows}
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


def test_the_plain_query_gives_the_same_rows(con):
    con.register("triplets", scattered(4).to_arrow())
    plain = {row[:2]: row[2:] for row in SQL.run(con, "global_attention", min_pathways=3).fetchall()}
    con.unregister("triplets")
    assert plain == summary(con, scattered(4), min_pathways=3) != {}


def test_pairs_stay_apart_in_a_vocabulary_with_more_pairs_than_four_bytes_can_number(con):
    ids = {1: 1, 2: 2**15 + 1, 5: 2**16 + 1, 6: 2**16 + 2, 9: 2**17 - 1}
    con.executemany("INSERT INTO token_facts VALUES (?, ?)", [(x, f"t{x}") for x in ids.values() if x > 9])
    con.execute("INSERT INTO token_facts VALUES (150000, 't150000')")
    for last in (2**17 - 1, 150_000):
        triplets = scattered(5).with_columns(pl.col("source_id", "target_id").replace(ids | {9: last}))
        assert summary(con, triplets, min_pathways=1) == by_pair(triplets.iter_rows(), 1)


def test_zero_of_either_sign_is_the_smallest_weight(con):
    weight = pl.Series([-0.0, 0.0, -0.0, 3e38, 1e-45], dtype=pl.Float32)
    triplets = pl.DataFrame({"pathway_key": 0, "source_id": 1, "target_id": 2, "weight": weight})
    assert summary(con, triplets, min_pathways=1) == {(1, 2): (0, 1)}
    assert summary(con, triplets, min_pathways=1, statistic=1.0) == {(1, 2): (weight[3], 1)}


@pytest.mark.parametrize("statistic", STATISTICS)
def test_means_and_quantiles_match_plain_python(con, monkeypatch, statistic):
    monkeypatch.setattr(medians, "MOST_SLICE_ROWS", 40)
    triplets = scattered(7)
    expected = by_pair(triplets.iter_rows(), 2, STATISTICS[statistic])
    found = summary(con, triplets, min_pathways=2, statistic=statistic)
    assert found == {pair: pytest.approx(values, rel=1e-12) for pair, values in expected.items()}


@pytest.mark.parametrize("capacity", [1000, 40])
def test_several_figures_come_from_one_pass_without_a_count_of_pathways(con, monkeypatch, capacity):
    monkeypatch.setattr(medians, "MOST_SLICE_ROWS", capacity)
    con.register("given", (triplets := scattered(8)).to_arrow())
    figures = {"low": ("weight", 0.3), "high": ("reversed", 0.7), "mean": ("reversed", "mean")}
    query = "SELECT *, 1 - weight AS reversed FROM given"
    medians.summarise_pairs(con, "found", query, {}, min_pathways=None, figures=figures)
    found = con.execute("SELECT (source_id, target_id), [low, 1 - high, 1 - mean] FROM found").fetchall()
    low, mean = (by_pair(triplets.iter_rows(), 1, STATISTICS[x]) for x in (0.3, "mean"))
    assert dict(found) == {x: pytest.approx([low[x][0], low[x][0], mean[x][0]], abs=1e-6) for x in low}


def test_no_triplets_give_no_pairs(con):
    assert summary(con, scattered(0).clear(), min_pathways=1) == {}


def test_slices_shrink_with_the_memory_limit(con):
    con.execute("SET memory_limit = '64MiB'")
    assert [medians.slice_rows(con, n) for n in (2, 4)] == [2**20, 2**19]


@pytest.mark.parametrize("threads", [1, 16])
def test_a_slice_fits_the_memory_limit_even_when_every_pair_is_different(con, threads):
    rows = 300_000
    limit = 2 * rows * medians.BYTES_PER_VALUE + 2**26
    con.execute(f"SET threads = {threads}; SET memory_limit = '{limit + 2**20}B'")
    con.execute(f"INSERT INTO token_facts SELECT range, 't' FROM range(10, {rows})")
    triplets = f"""
        SELECT 0 AS pathway_key, range // 500 AS source_id, range AS target_id, 0.5::REAL AS weight
        FROM range({rows})"""
    medians.summarise_pairs(con, "found", triplets, {}, min_pathways=1)
    assert con.execute("SELECT count(*), min(weight), max(n_pathways) FROM found").fetchall() == [
        (rows, 0.5, 1)
    ]
