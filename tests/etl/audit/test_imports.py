"""What the import does with order, size and spelling."""

import numpy as np
import polars as pl
import pytest

import attendb
from attendb.etl.tables import typed_tables
from support.studies import IMPORTED, imported_files, rows, run, write_study

PARQUET = IMPORTED.replace(".csv", ".parquet")


def parquet_study(folder, files, toml=PARQUET):
    return write_study(
        folder, toml, **{name.replace("csv", "parquet"): frame for name, frame in files.items()}
    )


def test_tokens_keep_their_spaces_and_numbers_become_text(tmp_path):
    files = imported_files([("s", "p", ["the", " the", " ", "7"])], lambda a, b: 0.25, lambda token: 1.0)
    files["gradients_csv"] = pl.DataFrame(
        {"sequence_id": "s", "pathway_id": "p", "token": [7], "gradient": 1}
    )
    study = parquet_study(tmp_path / "odd [x] 'a=b'", files, PARQUET + "min_pathways = 1")
    run(study)
    assert rows(study, "SELECT DISTINCT source FROM global_attention ORDER BY 1") == [
        (" ",),
        (" the",),
        ("7",),
        ("the",),
    ]
    assert rows(study, "SELECT token FROM token_importance WHERE important") == [("7",)]


@pytest.mark.parametrize("file", ["triplets", "gradients"])
def test_a_sequence_under_two_pathways_is_found_across_batches_and_files(tmp_path, monkeypatch, file):
    monkeypatch.setattr(typed_tables, "BATCH_ROWS", 4)
    files = imported_files([(f"s{i}", "p", "ab") for i in range(5)], lambda a, b: 0.5, lambda token: 1.0)
    table = files[f"{file}_csv"]
    files[f"{file}_csv"] = pl.concat([table, table.head(1).with_columns(pathway_id=pl.lit("other"))])
    study = parquet_study(tmp_path, files)
    with pytest.raises(
        attendb.InputError, match=rf"{file}\.parquet, row {len(table) + 1}: .* another pathway"
    ):
        run(study)
    assert rows(study, "FROM sequence_facts") == []


def test_a_shuffled_import_takes_at_most_seven_bytes_a_triplet(tmp_path):
    rng, length = np.random.default_rng(0), 27
    tokens = rng.integers(0, 1000, (1000, length))
    sequence, source, target = np.unravel_index(
        rng.permutation(tokens.size * length), (*tokens.shape, length)
    )
    columns = {
        "sequence_id": sequence,
        "pathway_id": sequence,
        "source_pos": source,
        "target_pos": target,
        "source": tokens[sequence, source],
        "target": tokens[sequence, target],
        "weight": rng.random(len(sequence)),
    }
    triplets = pl.DataFrame(columns)
    gradients = triplets.head(1).select("sequence_id", "pathway_id", token="source", gradient="weight")
    study = write_study(tmp_path, PARQUET, triplets_parquet=triplets, gradients_parquet=gradients)
    run(study)
    size = """
        SELECT (
            SELECT count(DISTINCT block_id) FROM pragma_storage_info('triplet_facts') WHERE block_id >= 0
        ) * block_size / (SELECT count(*) FROM attention_triplets) FROM pragma_database_size()"""
    assert 4 < rows(study, size)[0][0] <= 7


def test_spaces_after_commas_and_unused_columns(tmp_path):
    files = imported_files([("7", "p", ["a", "b"])], lambda a, b: 0.25, lambda token: 1.0)
    spaced = files["triplets_csv"].with_columns(sequence_id=7.0, head=1).write_csv().replace(",", ", ")
    toml = IMPORTED + 'min_pathways = 1\nexperts = { doctor = "doctor.csv" }'
    study = write_study(
        tmp_path, toml, **files | {"triplets_csv": spaced}, doctor_csv="from,to,Verdict\na,b,no"
    )
    run(study)
    assert rows(study, "SELECT source, target FROM subgraph_edges ORDER BY 1") == [("a", "b"), ("b", "a")]
    said = rows(study, "SELECT message FROM cautions WHERE topic LIKE 'unused_columns%' ORDER BY topic")
    assert [message.partition(": ")[2].partition(".")[0] for (message,) in said] == ["`head`", "`Verdict`"]
