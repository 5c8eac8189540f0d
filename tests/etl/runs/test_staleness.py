"""After each kind of change, a rerun equals a fresh run."""

import shutil
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest
import torch
import transformers
from huggingface_hub import constants

import attendb
from attendb.errors import InputError, StudyError
from attendb.etl.audit import inference
from attendb.etl.runs import stage
from attendb.etl.tables import database
from attendb.etl.visits import step as visits_step
from attendb.models.behrt import training
from attendb.models.behrt.config import PRESETS
from attendb.models.huggingface.classifier import Classifier
from attendb.schema.catalog import views
from attendb.schema.warehouse import Warehouse
from support.classifiers import TEXTS, save_classifier, tiny_classifier
from support.outcomes import OneLayer, write_outcome_study
from support.releases import AUDIT, RELEASE, held_back, released, write_patients
from support.studies import cli, rows, run, write_study
from support.texts import CLASSIFIER, DRUGS, posts
from support.visit_study import (
    BOOKKEEPING,
    STUDY,
    assert_same,
    copy_study,
    edit,
    snapshot,
    visits,
    write_visit_study,
)

pytestmark = pytest.mark.slow

NOTES = "text,label\n" + "".join(f'"{text}",{label}\n' for text in TEXTS for label in (0, 1))
OWN = """
datasets.notes = { format = "text", path = "notes.csv" }
audits.own = { model = "mine", min_pathways = 1, faithfulness = 0 }
[models.mine]
dataset = "notes"
labels = { 0 = 0, 1 = 1 }
"""
ATTENTION = ["sequences", "attention_triplets", "token_gradients", "global_attention", "model_scores"]
MIRIM = ["model_scores", "ablation_summary"]


def assert_fresh(study, names=None, **options):
    """The study's views are those of a run from nothing."""
    folder = study.parent.with_name("fresh")
    shutil.copytree(study.parent, folder, ignore=shutil.ignore_patterns("warehouse*", "release"))
    fresh = write_study(folder, study.read_text())
    run(fresh, **options)
    names = names or views().keys() - BOOKKEEPING - {"edge_drift", "evaluation_history"}
    assert_same(snapshot(study, names), snapshot(fresh, names))


def inferred(study):
    return int(rows(study, "SELECT details ->> 'n_inferred' FROM results WHERE stage = 'inference'")[0][0])


@pytest.fixture(scope="module")
def first(tmp_path_factory):
    study = write_visit_study(tmp_path_factory.mktemp("first"), range(150), STUDY + RELEASE)
    run(study)
    return study


@pytest.fixture
def study(first, tmp_path):
    return copy_study(first, tmp_path / "study")


@pytest.fixture
def change_sql(monkeypatch):
    read_text = Path.read_text

    def change(name, old, new):
        assert old in read_text(stage.ROOT / name)

        def changed(path, *arguments, **options):
            text = read_text(path, *arguments, **options)
            return text.replace(old, new) if path.as_posix().endswith(name) else text

        monkeypatch.setattr(Path, "read_text", changed)

    return change


@pytest.mark.parametrize("change", ["unit", "max_tokens", "tokenizer"])
def test_a_classifier_that_reads_differently(tmp_path, change):
    study = write_study(tmp_path / "study", OWN + 'kind = "python"', notes_csv=NOTES)
    run(study, objects={"mine": Classifier(*tiny_classifier("bert"))})
    before = rows(study, "FROM token_gradients ORDER BY ALL")
    assert run(study, objects={"mine": Classifier(*tiny_classifier("bert"))}) == []
    network, tokenizer = tiny_classifier("bert")
    if change == "tokenizer":
        tokenizer = transformers.BertTokenizer(vocab=tokenizer.get_vocab(), do_lower_case=False)
    options = {"unit": {"unit": "token"}, "max_tokens": {"max_tokens": 5}}.get(change, {})
    objects = {"mine": Classifier(network, tokenizer, **options)}
    run(study, objects=objects)
    assert rows(study, "FROM token_gradients ORDER BY ALL") != before
    assert_fresh(study, ATTENTION, objects=objects)


def test_changed_sql_reaches_the_warehouse_and_the_release_without_inference(study, change_sql):
    before = len(released(study, "global_attention"))
    change_sql("analytics/audit_triplets.sql", "= $sequences", "= $sequences AND m.pathway_key % 4 > 0")
    assert not {"train", "inference", "load"} & {name for _, name in run(study)}
    assert len(released(study, "global_attention")) < before
    assert_fresh(study)


def test_a_comment_in_sql_changes_nothing(study, change_sql):
    change_sql("analytics/subgraph_edges.sql", "\nSELECT", "\n-- a remark\n  SELECT")
    assert run(study, only="pressure") == []


def test_sql_that_feeds_the_model_empties_the_cache_of_sequences(study, change_sql):
    change_sql("etl/tasks/next_visit/visit_cases.sql", "v.age_days", "v.age_days + 4000 AS age_days")
    run(study)
    assert inferred(study) > 0
    assert_fresh(study)


def test_a_new_version_of_capture_runs_the_model_again(study, monkeypatch):
    monkeypatch.setattr(inference, "CAPTURE_VERSION", 99)
    assert ("pressure", "inference") in run(study)
    assert [(inferred(study),)] == rows(study, "SELECT count(*) FROM sequences")


def test_changed_sql_for_trials_empties_their_cache(study, change_sql):
    before = snapshot(study)
    with Warehouse(study.with_name("warehouse.duckdb")).write() as con:
        con.execute("DELETE FROM trial_facts WHERE rowid % 2 = 1")
    change_sql("etl/audit/trial_sample.sql", "ORDER BY draw)", "ORDER BY draw ASC)")
    run(study)
    assert_same(snapshot(study), before)


def test_changed_sql_of_the_load_trains_nothing_even_with_retrain(study, change_sql, monkeypatch):
    edit(study, "epochs = 2", "epochs = 2\nretrain = true")
    visits(range(150)).write_csv(study.with_name("visits.csv"), quote_style="always")
    assert ("stays", "load") in run(study)  # only a load that keeps patients reads SQL
    monkeypatch.setattr(training, "_step", None)
    change_sql("etl/visits/departed.sql", "SELECT", "SELECT ALL")
    assert ("stays", "load") in run(study)
    assert inferred(study) == 0
    assert rows(study, "SELECT version FROM audit_history") == [(1,)]


def test_a_new_default_of_ours_trains_nothing(study, monkeypatch):
    monkeypatch.setitem(PRESETS, "small", replace(PRESETS["small"], dropout=0.3))
    assert run(study) == []
    edit(study, "epochs = 2", "epochs = 1")
    assert ("next_visit", "train") in run(study, only="next_visit")


def test_force_redoes_one_unit_with_its_caches(study):
    before = snapshot(study)
    built = run(study, force="pressure")
    assert {name for name, _ in built} == {"pressure", "release"}
    assert [(inferred(study),)] == rows(study, "SELECT count(*) FROM sequences")
    assert_same(snapshot(study), before)
    assert run(study) == []
    assert ("next_visit", "train") in run(study, only="next_visit", force="models.next_visit")
    with pytest.raises(StudyError, match=r"--force: the study has nothing named `presure`. Did you mean"):
        run(study, force="presure")


def test_force_never_clears_the_ledger(tmp_path):
    run(write_patients(tmp_path, range(14), AUDIT + RELEASE))
    study = write_patients(tmp_path, range(15), AUDIT + RELEASE)
    done = cli("run", study, "--force", "imported", "--force", "release")
    assert "imported: import done" in done.stderr
    assert held_back(study) == {"imported": "earlier figures"}


def test_a_change_to_any_sql_that_a_stage_read_redoes_it_and_what_it_had_reused(tmp_path, change_sql):
    toml = '[models.risk]\nkind = "python"\ndataset = "stays"\noutcome = "sepsis"\n'
    toml += '[audits.risk]\nmodel = "risk"\nfaithfulness = 0'
    study, objects = write_outcome_study(tmp_path / "study", toml, 40), {"risk": OneLayer()}
    run(study, objects=objects)
    before = rows(study, "FROM target_scores")
    # The second night predicts nothing, so it reads no history.
    labels = study.with_name("labels.csv")
    labels.write_text("".join(labels.read_text().splitlines(keepends=True)[:-1]))
    run(study, objects=objects)
    change_sql("etl/tasks/patients/histories.sql", "v.code,", "replace(v.code, 'I50', 'I10') AS code,")
    assert {("risk", "predict"), ("risk", "recall")} <= set(run(study, objects=objects))
    assert rows(study, "FROM target_scores") != before
    assert_fresh(study, ["target_scores", "outcome_predictions", "model_scores"], objects=objects)


def test_a_file_that_is_rewritten_while_it_loads(tmp_path, monkeypatch):
    study = write_visit_study(tmp_path / "study", range(60), STUDY.partition("[models")[0])
    read = visits_step.Load

    def racing(staging):
        visits(range(40)).write_csv(study.with_name("visits.csv"))
        load = read(staging)
        visits(range(60)).write_csv(study.with_name("visits.csv"))
        return load

    with monkeypatch.context() as patch:
        patch.setattr(visits_step, "Load", racing)
        with pytest.raises(InputError, match=r"visits\.csv changed while the run was using it"):
            run(study)
    run(study)
    assert rows(study, "SELECT count(DISTINCT patient_id) FROM visits") == [(60,)]
    assert_fresh(study, ["visits"])


def test_a_query_whose_rows_change_during_the_run(tmp_path, monkeypatch):
    toml = '[datasets.stays]\nformat = "visits"\nurl = "sqlite:///source.db"\nquery = "SELECT * FROM stays"'
    study, answers = write_study(tmp_path / "study", toml), database._batches

    def fill(patients):
        with sqlite3.connect(study.with_name("source.db")) as con:
            con.executescript("DROP TABLE IF EXISTS stays; CREATE TABLE stays (patient_id, date, code)")
            con.executemany(
                "INSERT INTO stays VALUES (?, '2020-01-01', 'I10')", [(n,) for n in range(patients)]
            )
        con.close()

    def racing(*arguments):
        yield from answers(*arguments)
        fill(5)

    fill(9)
    with monkeypatch.context() as patch:
        patch.setattr(database, "_batches", racing)
        run(study)
    fill(9)
    run(study)
    assert rows(study, "SELECT count(*) FROM visits") == [(9,)]


def test_a_hub_encoder_that_has_moved(tmp_path, monkeypatch):
    cache = tmp_path / "hub" / "models--lab--encoder"
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(cache.parent))
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)

    def publish(commit, **settings):
        save_classifier(cache / "snapshots" / commit, **settings)
        (cache / "refs").mkdir(exist_ok=True)
        (cache / "refs/main").write_text(commit)

    publish("a" * 40)
    toml = CLASSIFIER.replace('{ kind = "embedding" }', '{ kind = "encoder", name = "lab/encoder" }')
    study = write_study(tmp_path / "study", toml, posts_csv=posts(range(80)), drugs_txt=DRUGS)
    run(study)
    assert run(study) == []
    publish("b" * 40, num_hidden_layers=1)
    with pytest.raises(InputError, match="have changed since"):
        attendb.predict(study, "m", study.with_name("posts.csv"))
    edit(study, "k = 1", 'k = 1\nretrain = "never"')
    with pytest.raises(InputError, match=r"encoder lab/encoder has moved on from the commit a{40}"):
        run(study)
    edit(study, 'retrain = "never"', "")
    assert ("m", "train k=1") in run(study)
    assert_fresh(study, MIRIM)


def test_the_module_behind_a_function_and_a_folder_of_files(tmp_path, monkeypatch):
    source = (
        "from attendb.models.huggingface.loading import load_classifier\n"
        f"def load():\n    return load_classifier({str(tmp_path / 'model')!r}, unit='word')\n"
    )
    (tmp_path / "own_model.py").write_text(source)
    save_classifier(tmp_path / "model")
    monkeypatch.syspath_prepend(tmp_path)
    toml = OWN + 'kind = "python"\nfunction = "own_model:load"\nfiles = ["../model"]'
    study = write_study(tmp_path / "study", toml, notes_csv=NOTES)
    run(study)
    assert run(study) == []
    save_classifier(tmp_path / "model", num_hidden_layers=1)
    assert ("own", "inference") in run(study)
    (tmp_path / "own_model.py").write_text(source.replace("'word'", "'token'"))
    assert ("own", "inference") in run(study)
    assert rows(study, "FROM token_gradients WHERE token LIKE '##%'")
    assert_fresh(study, ATTENTION)


def test_predict_refuses_hugging_face_weights_that_no_run_has_seen(tmp_path):
    study = write_study(tmp_path / "study", OWN + 'kind = "transformers"\nname = "./model"', notes_csv=NOTES)
    save_classifier(study.with_name("model"))
    run(study)
    before = attendb.predict(study, "mine", study.with_name("notes.csv"))
    save_classifier(study.with_name("model"), num_hidden_layers=1)
    with pytest.raises(InputError, match=r"have changed since. Run `attendb run"):
        attendb.predict(study, "mine", study.with_name("notes.csv"))
    run(study)
    assert not attendb.predict(study, "mine", study.with_name("notes.csv")).equals(before)
    assert_fresh(study, ATTENTION)


def halve(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("name", ["model.safetensors", "vocabulary.json"])
def test_damaged_weights_are_trained_again(study, name):
    before = snapshot(study)
    halve(next(study.parent.glob(f"warehouse.duckdb.files/models/*/{name}")))
    edit(study, "epochs = 2", 'epochs = 2\nretrain = "never"')
    with pytest.raises(InputError, match=r"are damaged or lost.* --force models.next_visit"):
        run(study)
    edit(study, 'retrain = "never"', "")
    assert ("next_visit", "train") in run(study)
    assert len(attendb.predict(study, "next_visit", study.with_name("visits.csv"))) == 5 * 150
    assert_same(snapshot(study), before)


def test_a_damaged_mirim_is_trained_again(tmp_path):
    study = write_study(tmp_path / "study", CLASSIFIER, posts_csv=posts(range(80)), drugs_txt=DRUGS)
    run(study)
    before = snapshot(study, MIRIM)
    halve(next(study.parent.glob("warehouse.duckdb.files/models/*/model.safetensors")))
    assert ("m", "train k=1") in run(study)
    assert len(attendb.predict(study, "m", study.with_name("posts.csv"))) == 80
    assert_same(snapshot(study, MIRIM), before)


@pytest.mark.parametrize("damage", ["cut", "flipped"])
def test_a_damaged_resume_file_is_discarded(first, tmp_path, monkeypatch, damage):
    study = write_visit_study(tmp_path, range(150), STUDY)
    with monkeypatch.context() as patch:
        patch.setattr(training, "save_behrt", None)
        with pytest.raises(attendb.AttendbError):
            run(study, only="next_visit")
    [resume] = study.parent.glob("warehouse.duckdb.files/models/*/resume.pt")
    if damage == "cut":
        halve(resume)
    else:
        weights = torch.load(resume)["best_weights"]["classifier.weight"].numpy().tobytes()
        resume.write_bytes(resume.read_bytes().replace(weights, weights[::-1]))
    run(study, only="next_visit")
    assert_same(snapshot(study, ["model_scores"]), snapshot(first, ["model_scores"]))
