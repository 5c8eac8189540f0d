"""The marks that stand in for a count of distinct pathways, which the privacy filter rests on."""

from collections import Counter

import duckdb
import numpy as np
import polars as pl
import pytest

from attendb.analytics import medians
from attendb.analytics.queries import SQL
from attendb.etl.inference.counted import counted_pairs
from reference.medians import by_pair

SEQUENCES = 24


def marked_triplets(causal):
    rng = np.random.default_rng(0)
    sequence = np.repeat(np.arange(SEQUENCES, dtype=np.int32), rng.integers(1, 8, SEQUENCES))
    token = rng.integers(0, 4, len(sequence), dtype=np.int32)
    together = sequence[:, None] == sequence
    source, target = (np.tril(together) if causal else together).nonzero()
    return pl.DataFrame(
        {
            "sequence_key": sequence[source],
            "source_id": token[source],
            "target_id": token[target],
            "weight": rng.random(len(source), np.float32),
            "counted": counted_pairs(sequence, token, source, target),
        }
    )


@pytest.mark.parametrize("causal", [False, True])
def test_each_pair_of_a_sequence_has_exactly_one_mark(causal):
    rows = marked_triplets(causal).drop("weight").rows()
    assert len(set(rows)) < len(rows)
    assert Counter(row[:3] for row in rows if row[3]) == dict.fromkeys((row[:3] for row in rows), 1)


@pytest.mark.parametrize("capacity", [10_000, 40])
@pytest.mark.parametrize(
    ("pathways", "unmarked", "memory", "file"),
    [
        (list(range(SEQUENCES)), None, "1GB", "pairs/listed"),
        (list(range(SEQUENCES)), None, "64MB", "pairs/counted"),
        ([*range(SEQUENCES - 1), 3], None, "1GB", "global_attention"),
        ([key % 5 for key in range(SEQUENCES)], None, "1GB", "global_attention"),
        (list(range(SEQUENCES)), 7, "1GB", "global_attention"),
    ],
)
def test_marks_are_trusted_only_where_they_count_pathways(
    monkeypatch, capacity, pathways, unmarked, memory, file
):
    triplets = marked_triplets(causal=False).with_columns(
        counted=pl.when(pl.col("sequence_key").ne_missing(unmarked)).then("counted")
    )
    chosen, choose = [], medians.statistic_file
    monkeypatch.setattr(medians, "MOST_SLICE_ROWS", capacity)
    monkeypatch.setattr(medians, "statistic_file", lambda *facts: chosen.append(choose(*facts)) or chosen[-1])
    with duckdb.connect(config={"memory_limit": memory}) as con:
        con.register("triplet_facts", triplets.to_arrow())
        con.execute("CREATE TABLE token_facts AS SELECT range AS token_id, 't' AS token FROM range(4)")
        con.execute("CREATE TABLE member_facts (result_id INT, sequence_key INT, pathway_key INT)")
        con.executemany("INSERT INTO member_facts VALUES (1, $1, $2), (2, $1, 0)", list(enumerate(pathways)))
        medians.summarise_pairs(con, "g", SQL.text("audit_triplets"), {"sequences": 1}, min_pathways=3)
        found = {(a, b): (weight, count) for a, b, _, _, weight, count in con.execute("FROM g").fetchall()}
    assert found == by_pair(((pathways[key], *rest) for key, *rest, _ in triplets.iter_rows()), 3)
    assert set(chosen) - {"pairs/ranked"} == {file}
