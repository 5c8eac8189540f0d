"""A mi-RIM of the first release, whose defaults were others, under today's code."""

import shutil
import tarfile
from pathlib import Path

import duckdb
import pytest

import attendb
from attendb.errors import InputError
from support.studies import frame, rows, run
from support.visit_study import edit


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    """The study, and what some views of the first format held."""
    folder = tmp_path_factory.mktemp("0001")
    with tarfile.open(Path(__file__).with_name("0001.tar.xz")) as archive:
        archive.extractall(
            folder, [member for member in archive if member.name.startswith("whole")], filter="tar"
        )
    with duckdb.connect(folder / "whole/warehouse.duckdb", read_only=True) as con:
        before = [con.execute(f"{old} ORDER BY ALL").fetchall() for old in MERGED]
    attendb.migrate(folder / "whole/warehouse.duckdb")
    return folder / "whole/study.toml", before


@pytest.fixture
def study(migrated, tmp_path):
    return shutil.copytree(migrated[0].parent, tmp_path / "whole", symlinks=True) / "study.toml"


MERGED = {
    "SELECT document_id, direction, position, module, tvd FROM ablation_cases": (
        "SELECT document_id, direction, position, module, tvd FROM module_activations WHERE active"
    ),
    "SELECT split, direction, module, share FROM activity_share": (
        "SELECT split, among, module, share FROM module_activity WHERE among LIKE '%ward'"
    ),
    "SELECT split, random_f1 FROM random_schedule": "SELECT DISTINCT split, random_f1 FROM ablation_summary",
    "SELECT document_id, predicted_label FROM ablation_documents": (
        "SELECT document_id, label FROM ablation_answers WHERE predicted"
    ),
}


def test_the_merged_views_hold_what_the_old_ones_did(migrated):
    study, before = migrated
    assert all(before)
    assert [rows(study, f"{new} ORDER BY ALL") for new in MERGED.values()] == before


def test_it_predicts_as_it_did_and_no_new_default_or_key_trains_it_again(study):
    logged = frame(study, "SELECT document_id, probability AS logged FROM ablation_documents")
    both = attendb.predict(study, "m", study.with_name("posts.csv")).join(logged, "document_id")
    assert len(both) == 160 and (both["probability"] - both["logged"]).abs().max() < 1e-5

    edit(study, "k = 1", "k = 1\nwords_alone = true")
    edit(study, '"drugs.txt"', '"drugs.txt", editable = true')
    assert [stage for _, stage in run(study, only="a") if "train" in stage] == ["train k=1 words alone"]
    assert rows(study, "SELECT config ->> 'warmup_epochs' FROM results WHERE stage = 'train k=1'") == [("0",)]
    study.with_name("drugs.txt").write_text("tea\n")
    assert run(study, only="m") == [("m", "score k=1")]
    edit(study, "k = 1", "k = 1\nwarmup_epochs = 2")
    with pytest.raises(InputError, match="have changed since"):
        attendb.predict(study, "m", study.with_name("posts.csv"))


def test_its_lost_weights_are_not_replaced_against_its_will(study):
    [(name,)] = rows(study, "SELECT details ->> 'checkpoint' FROM results WHERE stage = 'train k=1'")
    (study.with_name("warehouse.duckdb.files") / "models" / name / "model.safetensors").unlink()
    edit(study, "k = 1", 'k = 1\nretrain = "never"')
    with pytest.raises(InputError, match="damaged or lost"):
        run(study, only="m")
