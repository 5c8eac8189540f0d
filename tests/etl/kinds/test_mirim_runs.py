"""What a second run redoes, and what a study of texts is told when something is wrong."""

import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from polars.testing import assert_frame_equal

import attendb
from attendb.errors import AttendbError, InputError
from attendb.etl.ablation import step as ablation_step
from attendb.etl.kinds.mirim import settings as mirim_settings
from attendb.etl.kinds.mirim.settings import MirimSettings
from attendb.models.mirim import ablation as ablation_model
from attendb.models.mirim.config import ModuleConfig
from support.studies import frame, rows, run, write_study
from support.texts import CLASSIFIER, DRUGS, posts

LOGS = {
    "ablation_documents": "* EXCLUDE (result_id, document_key)",
    "module_activations": "*",
    "ablation_answers": "*",
    "ablation_summary": "*",
    "variant_scores": "*",
}


@pytest.fixture(scope="module")
def first_run(tmp_path_factory):
    study = write_study(
        tmp_path_factory.mktemp("first"), CLASSIFIER, posts_csv=posts(range(80)), drugs_txt=DRUGS
    )
    run(study)
    return study


@pytest.fixture
def study(first_run, tmp_path):
    return shutil.copytree(first_run.parent, tmp_path / "moved") / "study.toml"


@pytest.fixture
def ablated(monkeypatch):
    """The size of each batch that reaches the model. Set `fail_at` to make that batch fail."""
    real = ablation_model.ablate_mirim

    class Batches(list):
        fail_at = None

    def counted(model, documents, **options):
        if len(batches) == batches.fail_at:
            raise MemoryError
        batches.append(len(documents))
        return real(model, documents, **options)

    batches = Batches()
    monkeypatch.setattr(ablation_model, "ablate_mirim", counted)
    return batches


def edit(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def assert_same_logs(study, ablation, other):
    for view, columns in LOGS.items():
        query = f"SELECT * EXCLUDE (ablation) FROM (SELECT {columns} FROM {view}) WHERE ablation = '{{}}' ORDER BY ALL"
        assert_frame_equal(
            frame(study, query.format(ablation)), frame(study, query.format(other)), abs_tol=1e-5
        )


def stored_kinds(study):
    configs = (json.loads(path.read_text())["config"] for path in study.parent.rglob("config.json"))
    return sorted([module["kind"] for module in config["modules"]] for config in configs)


def add_ablation(study, keys='split = "all"'):
    study.write_text(f'{study.read_text()}\n[ablations.b]\nmodel = "m"\n{keys}\n')


def test_an_unchanged_study_does_nothing_and_imports_no_model_library(study):
    code = """
import sys, attendb
steps = attendb.run(sys.argv[1], log="none").steps
print({step.outcome for step in steps}, {"torch", "sklearn", "scipy", "nltk"} & set(sys.modules))"""
    done = subprocess.run([sys.executable, "-c", code, study], capture_output=True, text=True, check=True)
    assert done.stdout.strip() == "{'reused'} set()"


def test_new_data_ablates_only_what_changed_and_equals_a_fresh_ablation(study, ablated):
    splits = dict(rows(study, "SELECT document_id, split FROM ablation_documents"))
    study.with_name("posts.csv").write_text(
        posts([90, 91, *range(2, 80)]) + "d099,p9,paxil paxil paxil,none\n"
    )
    edit(study.with_name("posts.csv"), "d005,p2,", "d005,p2,changed ")
    assert ("m", "train k=1") not in run(study)
    assert ablated == [4]
    now = dict(rows(study, "SELECT document_id, split FROM ablation_documents"))
    assert splits.keys() - now.keys() == {"d000", "d001"}
    assert all(now[name] == splits[name] for name in now.keys() & splits.keys())
    assert "retrain = true" in str(rows(study, "SELECT message FROM cautions"))
    add_ablation(study)
    run(study)
    assert_same_logs(study, "a", "b")


def test_a_text_that_is_repeated_across_splits_does_not_make_the_data_seem_new(tmp_path):
    """Where no column says whose a document is, a model knows it by its text, in whichever split it stood."""
    repeats = "".join(f"r{number},,i took paxil,adverse\n" for number in range(20))
    table = re.sub(r"(?m)^(\w+),\w*,", r"\1,", posts(range(80)) + repeats)
    study = write_study(tmp_path, CLASSIFIER, posts_csv=table, drugs_txt=DRUGS)
    run(study)
    splits = "SELECT DISTINCT split FROM ablation_documents WHERE document_id LIKE 'r%'"
    assert rows(study, splits) == [("train",)]
    assert "earlier version" not in str(rows(study, "SELECT message FROM cautions"))


def test_a_failed_ablation_shows_nothing_and_resumes_at_its_batch(study, ablated, monkeypatch):
    monkeypatch.setattr(ablation_step, "BATCH", 30)
    add_ablation(study)
    ablated.fail_at = 2
    with pytest.raises(AttendbError, match="MemoryError"):
        run(study)
    assert rows(study, "SELECT DISTINCT ablation FROM module_activations") == [("a",)]
    ablated.fail_at = None
    run(study)
    assert ablated == [30, 30, 20]
    assert_same_logs(study, "a", "b")


def test_a_departed_document_leaves_the_logs_even_if_the_ablation_is_not_rerun(study):
    edit(study.with_name("posts.csv"), "d005,p2,", "d005,p2,marker ")
    run(study)
    stored = "SELECT count(*) FROM ablated_token_facts WHERE token = 'marker'"
    assert rows(study, stored) == [(1,)]
    study.with_name("posts.csv").write_text(posts(range(6, 80)))
    run(study, only="posts")
    assert rows(study, stored) == [(0,)]
    for (table,) in rows(study, "SELECT table_name FROM duckdb_columns() WHERE column_name = 'document_key'"):
        assert rows(study, f"SELECT count(DISTINCT document_key) FROM {table}")[0][0] in (0, 74), table


@pytest.mark.parametrize(
    ("name", "old", "new"), [("drugs.txt", "cipro", "tea"), ("study.toml", "k = 1", "k = 1\nretrain = true")]
)
def test_a_changed_gazetteer_or_retrain_trains_again_and_redoes_every_document(
    study, ablated, name, old, new
):
    weights = "SELECT weights_hash FROM results WHERE stage = 'train k=1'"
    before = rows(study, weights)
    study.with_name("posts.csv").write_text(posts(range(90)))
    edit(study.with_name(name), old, new)
    run(study)
    assert rows(study, weights) != before
    assert ablated == [90]


def test_another_k_trains_only_its_own_model(study):
    edit(study, "k = 1", 'k = [1, 2]\nscore_splits = ["dev"]')
    add_ablation(study, 'split = "train"\nk = 2\nsample = 7')
    assert [stage for _, stage in run(study) if stage.startswith("train")] == ["train k=2"]
    assert rows(study, "SELECT DISTINCT k, split FROM model_scores ORDER BY k") == [(1, "dev"), (2, "dev")]
    assert rows(
        study, "SELECT DISTINCT k, split, n_documents FROM ablation_summary WHERE ablation = 'b'"
    ) == [(2, "train", 7)]


def test_a_pathway_stays_in_one_split_and_dev_is_held_out_of_a_given_train(study):
    assert rows(
        study, "SELECT DISTINCT count(DISTINCT split) FROM ablation_documents GROUP BY pathway_id"
    ) == [(1,)]
    study.with_name("test.csv").write_text(posts(range(79, 85)).replace("none", "other"))
    edit(study, 'path = "posts.csv"', 'train = "posts.csv"\ntest = "test.csv"')
    run(study)
    query = """
        SELECT DISTINCT d.split, a.split FROM documents AS d INNER JOIN ablation_documents AS a USING (document_id)"""
    assert set(rows(study, query)) == {
        ("train", "train"),
        ("train", "dev"),
        ("test", "test"),
        ("test", "none"),
    }
    assert {("shared pathways",), ("unseen labels, k=1",)} <= set(rows(study, "SELECT topic FROM cautions"))


def test_a_module_of_ones_own_is_read_from_beside_the_study_and_watched_for_changes(study):
    plugin = study.with_name("shape.py")
    (unlisted := study.with_name("factor.txt")).write_text("1")
    factor = f"int(pathlib.Path({str(unlisted)!r}).read_text())"
    plugin.write_text(
        f"import pathlib\ndef features(d):\n    return [[len(word) * {factor}, 0] for word in d.tokens]"
    )
    edit(study, "k = 1", 'k = 1\nmodules.shape = { kind = "custom", function = "shape.py:features" }')
    run(study)
    assert ("shape",) in rows(study, "SELECT module FROM ablation_summary")
    assert run(study) == []
    query = "SELECT selection FROM module_activations WHERE module = 'shape' ORDER BY ALL"
    before = rows(study, query)
    unlisted.write_text("-40")
    assert {"score k=1", "ablate k=1"} <= (stages := {stage for _, stage in run(study)})
    assert "train k=1" not in stages
    assert rows(study, query) != before
    assert run(study) == []
    edit(plugin, "len(word)", "word.isupper()")
    with pytest.raises(InputError, match="files have changed since"):
        attendb.predict(study, "m", study.with_name("posts.csv"))


def test_an_idle_module_and_a_gazetteer_with_no_match_are_warned_of_on_every_run(study, caplog):
    # With eight gazetteers that never match and one place to win, some must lose on every token.
    study.with_name("none.txt").write_text("absent\n")
    modules = "".join(f'\nmodules.g{n} = {{ kind = "gazetteer", path = "none.txt" }}' for n in range(8))
    edit(study, "k = 1", "k = 1" + modules)
    run(study, only="m")
    caplog.clear()
    assert run(study, only="m") == []
    assert "is almost never active at k = 1" in caplog.text
    assert "Gazetteer `g0` matches nothing" in caplog.text
    assert "Gazetteer `drug`" not in caplog.text


def test_texts_without_a_token_are_kept(study, tmp_path, caplog):
    edit(study.with_name("posts.csv"), "\nd000,", "\nblank,p0,\xad,adverse\nd000,")
    run(study)
    assert rows(study, "SELECT count(*) FROM ablation_documents WHERE document_id = 'blank'") == [(1,)]
    (tmp_path / "new.csv").write_text("Sentence\n\xad\n")
    assert attendb.predict(study, "m", tmp_path / "new.csv").select("row", "rested_on").rows() == [(2, None)]
    assert "1 of 1 inputs hold no token" in caplog.text


def test_an_overlong_document_is_refused_by_its_row(study):
    edit(study.with_name("posts.csv"), "d005,p2,", "d005,p2," + "tea " * 10_001)
    with pytest.raises(InputError, match=r"datasets\.posts: the document on row 7 .* at most 10,000"):
        run(study)


def test_a_new_default_trains_nothing_but_a_deleted_key_does(study, monkeypatch):
    real = MirimSettings.config
    monkeypatch.setattr(MirimSettings, "config", lambda *given: replace(real(*given), dropout=0.1))
    assert run(study) == []
    edit(study, "learning_rate = 0.03\n", "")
    assert ("m", "train k=1") in run(study, only="m")


def test_the_papers_form_of_a_list_is_a_model_of_its_own_even_if_the_list_is_editable(study):
    edit(study, 'path = "drugs.txt"', 'path = "drugs.txt", editable = true')
    assert ("m", "train k=1") not in run(study)
    edit(study, "editable = true", "editable = true, clues = false")
    assert ("m", "train k=1") in run(study)
    assert stored_kinds(study) == [["embedding", "clues"], ["embedding", "gazetteer"]]


def test_a_model_stored_under_other_defaults_stands_and_further_seeds_are_built_like_it(
    tmp_path, monkeypatch
):
    study = write_study(tmp_path, CLASSIFIER, posts_csv=posts(range(80)), drugs_txt=DRUGS)
    with monkeypatch.context() as earlier:
        earlier.setattr(
            mirim_settings, "_module_config", lambda name, module: ModuleConfig(name, module.kind)
        )
        run(study)
    edit(study, "k = 1", "k = 1\nseeds = [0, 1]")
    assert [stage for _, stage in run(study) if "train" in stage] == ["train k=1 seed=1"]
    assert stored_kinds(study) == [["embedding", "gazetteer"]] * 2


def test_a_further_conll_column_is_a_module(tmp_path):
    def sentences(count, tagged=True):
        draws = np.random.default_rng(count).random((count, 4)) < 0.3
        tag = {True: " B-drug" * tagged, False: " O" * tagged}
        return "\n".join(
            "".join(f"w{n} X {'NNP' if is_drug else 'VB'}{tag[is_drug]}\n" for is_drug in row)
            for n, row in enumerate(draws.tolist())
        )

    toml = """
        [datasets.d]
        format = "conll"
        path = "d.conll"
        annotations = { pos = 3 }
        [models.m]
        kind = "mirim"
        dataset = "d"
        width = 8
        epochs = 8
        learning_rate = 0.05
        modules.tagger = { kind = "column", annotation = "pos" }"""
    new = sentences(5, tagged=False)
    study = write_study(tmp_path, toml, d_conll=sentences(100), new_conll=new, new_txt="plain text\n")
    run(study)
    assert rows(study, "SELECT value FROM model_scores WHERE split = 'test' AND metric = 'f1'") == [(1.0,)]
    found = attendb.predict(study, "m", tmp_path / "new.conll").drop_nulls("mention")
    assert found["mention"].to_list() == re.findall(r"(\w+) X NNP", new) != []
    with pytest.raises(InputError, match=r"reads CoNLL columns.*new\.txt, row 1"):
        attendb.predict(study, "m", tmp_path / "new.txt")
    edit(study, "pos = 3", "pos = 2")
    with pytest.raises(InputError, match="have changed since"):
        attendb.predict(study, "m", tmp_path / "new.conll")
    edit(study, "pos = 2", "pos = 4")
    with pytest.raises(InputError, match=r"d\.conll, row 1: `annotations` names column 4"):
        run(study)
    edit(study, "pos = 4", "poss = 3")
    with pytest.raises(InputError, match=r"does not name the column `pos`.*`poss`"):
        run(study)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("k = 1", "k = 3", r"models\.m: k = 3, but the model has 2"),
        ("k = 1", "k = 0", "Choose k from 1 to 2"),
        ("k = 1", "k = 1\ndropout = 1.0", r"models\.m\.dropout"),
        ("k = 1", "k = 1\nmodule_dropout = nan", r"models\.m\.module_dropout"),
        ("k = 1", "k = 1\nclass_balance = 2", r"models\.m\.class_balance"),
        ("k = 1", 'k = 1\npositive = "averse"', "averse"),
        ('"drugs.txt"', '"absent.txt"', r"absent\.txt.*models\.m\.modules"),
        ('"embedding"', '"embeding"', r"modules\.word: unknown kind.*embedding"),
        ('"embedding"', '"custom", function = "no_such_package.x:f"', "could not be loaded"),
        ("k = 1", 'k = 1\nwithout = ["drugs"]', "no module is named `drugs`. Did you mean `drug`"),
        ("k = 1", "k = 1\nseeds = [1, 1]", "`seeds` has a value twice"),
        ("k = 1", "k = 1\ncurve = [1]", r"models\.m\.curve: 1 documents are too few"),
        ('split = "all"', "k = 2", r"ablations\.a\.k: `m` has k = \[1\]"),
    ],
)
def test_a_wrong_setting_is_named_and_loses_nothing(study, old, new, message):
    kept = "SELECT module, n_cases FROM ablation_summary ORDER BY ALL"
    before = rows(study, kept)
    edit(study, old, new)
    with pytest.raises(InputError, match=message):
        run(study)
    assert rows(study, kept) == before


def test_a_load_accounts_for_its_rows(tmp_path):
    toml = '[datasets.d]\nformat = "text"\ntrain = "a.csv"\ntest = "b.csv"\nbad_rows = "reject"'
    study = write_study(tmp_path, toml, a_csv="text,label\nx,ADE\ny,\nz,ade\n", b_csv="text,label\nx,ADE\n")
    run(study)
    assert rows(study, "SELECT file, row FROM rejected_rows") == [("a.csv", 3)]
    assert dict(rows(study, "SELECT item, n FROM load_counts")) == {
        "documents": 3,
        "rejected rows": 1,
        "held-out documents whose text is also in train": 1,
    }
    assert sorted(rows(study, "SELECT topic FROM cautions")) == [("rejected rows",), ("similar labels",)]


def test_brat_file_names_stay_out_of_the_provenance(tmp_path):
    toml = '[datasets.d]\nformat = "brat"\npath = "."'
    study = write_study(tmp_path, toml, marker_txt="Über aspirin", marker_ann="T1\tDrug 5 12\taspirin")
    run(study)
    assert rows(study, "SELECT document_id, mention FROM mentions") == [("marker", "aspirin")]
    assert "marker" not in str(rows(study, "SELECT * FROM results"))
    assert run(study) == []
