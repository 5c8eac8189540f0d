"""Models of an outcome, from a label table to a release."""

import json
import shutil
from itertools import chain

import numpy as np
import polars as pl
import pytest
import torch
from safetensors.torch import load_file
from sklearn.metrics import roc_auc_score

import attendb
from attendb.errors import InputError, StudyError
from attendb.etl.kinds.spelling import read_bins
from attendb.etl.pipeline.project import Project
from attendb.etl.runs.unit import Unit
from attendb.etl.tasks.labels import Labels
from attendb.etl.tasks.splits.shares import FROM_ELSEWHERE
from attendb.models.attention.batches import predict_logits
from attendb.models.attention.capture import CaptureSettings, capture
from attendb.models.behrt.checkpoint import WEIGHTS
from attendb.models.behrt.network import Behrt
from attendb.models.history import History
from reference.attention import Pass, PlainBehrt, read, run_classifier
from support.attention import pieces_of, rows_of
from support.outcomes import LEAK, OneLayer, code_classifier, planted_outcome, write_outcome_study
from support.releases import RELEASE, files_holding, held_back, released
from support.studies import assert_keys_hold, frame, rows, run, write_study
from support.visit_study import copy_study, edit

MODEL = """
[models.risk]
kind = "python"
dataset = "stays"
outcome = "sepsis"
"""
AUDIT = """
[audits.risk]
model = "risk"
faithfulness = 4
"""


def loaded(study):
    project = Project.open(study)
    task = project.task("stays", "risk")
    return project.study.models["risk"].weights(Unit(project.workspace, None, "model", "risk"), task).load()


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    study, model = (
        write_outcome_study(tmp_path_factory.mktemp("own"), MODEL + AUDIT + RELEASE, 120),
        OneLayer(),
    )
    run(study, objects={"risk": model})
    return study, model


@pytest.fixture(scope="module")
def histories(audited):
    task = Project.open(audited[0]).task("stays", "risk")
    with task.cases(task.label_rows(FROM_ELSEWHERE).head(8)) as cases:
        return [case.input for case in cases]


def test_an_event_a_minute_after_the_prediction_time_never_reaches_the_model(audited):
    study, model = audited
    assert rows(study, f"SELECT n_patients > 30 FROM codes WHERE code = '{LEAK}'") == [(True,)]
    assert len(model.seen) > len(planted_outcome(120)[1])
    assert {history.visits[-1][-1] for history in model.seen} == {"LAB//lactate"}  # of that very minute
    assert LEAK not in {code for history in model.seen for visit in history.visits for code in visit}


def test_every_label_is_predicted_and_an_audit_takes_the_true_ones_from_the_threshold(audited):
    study, _ = audited
    predictions, labels = frame(study, "FROM outcome_predictions"), planted_outcome(120)[1]
    assert (len(predictions), predictions["label"].sum()) == (len(labels), labels["label"].sum())
    scores = dict(rows(study, "SELECT metric, value FROM model_scores WHERE split = 'all'"))
    assert scores["auroc"] == pytest.approx(roc_auc_score(predictions["label"], predictions["probability"]))
    assert 0.5 <= scores["age_sex_auroc"] < scores["code_counts_auroc"]  # age and sex play no part
    assert scores["threshold"] == round(labels["label"].mean(), 1)
    flagged = predictions.filter("label", pl.col("probability") >= scores["threshold"])
    assert rows(study, "SELECT pathway_id FROM sequences WHERE audited ORDER BY 1") == sorted(
        flagged.select("pathway_id").rows()
    )
    assert 0 < scores["sensitivity"] < 1
    assert rows(study, "SELECT recall, 1 - false_alarm_rate, auroc FROM target_scores") == [
        pytest.approx((scores["sensitivity"], scores["specificity"], scores["auroc"]))
    ]
    assert rows(study, "SELECT targets FROM audits") == [("sepsis",)]
    assert rows(study, "SELECT label FROM tokens WHERE token = 'LAB//sodium'") == [("Lab: sodium",)]
    assert assert_keys_hold(study) >= {"outcome_predictions", "group_scores", "patient_groups", "visits"}
    assert "too little data to score" in Project.open(study).findings()


def test_scores_leave_with_noise_and_do_not_wait_while_one_label_differs(audited, tmp_path):
    study = copy_study(audited[0], tmp_path / "copy")
    edit(study, AUDIT, "")
    shutil.rmtree(study.with_name("release"))
    before = released(audited[0], "model_scores")
    [(exact,)] = rows(study, "SELECT value FROM model_scores WHERE metric = 'auroc'")
    [(_, low, high)] = before.filter(metric="auroc").select("value", "low", "high").rows()
    assert low < exact < high
    assert files_holding(audited[0].with_name("release"), "p117") == []
    labels, model = planted_outcome(120)[1], OneLayer()
    labels[0, "label"] = not labels[0, "label"]
    write_study(study.parent, study.read_text(), labels_csv=labels)
    run(study, objects={"risk": model})
    assert rows(
        study, "SELECT details ->> 'n_run' FROM results WHERE name = 'risk' AND stage = 'predict'"
    ) == [("1",)]
    assert held_back(study) == {}
    assert not released(study, "model_scores").equals(before)


@pytest.mark.parametrize(
    ("labels", "multi_label", "given", "log_odds"),
    [
        (["risk"], False, {}, lambda x: x[:, 0]),
        (["yes", "no"], False, {}, lambda x: x[:, 0] - x[:, 1]),
        (["LABEL_0", "LABEL_1"], False, {}, lambda x: x[:, 1] - x[:, 0]),
        (["death", "Sepsis"], True, {}, lambda x: x[:, 1]),
        (["a", "b", "c"], False, {"sepsis": "c"}, lambda x: x.softmax(1)[:, 2].logit()),
    ],
)
def test_one_logit_or_several_become_the_log_odds(audited, histories, labels, multi_label, given, log_odds):
    task, own = Project.open(audited[0]).task("stays", "risk"), OneLayer(labels, multi_label)
    model, sequences = task.fitted(own, Labels("models.risk", given)), list(map(own.encode, histories))
    assert (model.labels, model.multi_label) == (["sepsis"], True)
    assert torch.allclose(
        predict_logits(model, sequences)[:, 0], log_odds(predict_logits(own, sequences)), atol=1e-5
    )
    with pytest.raises(StudyError, match=r'labels = \{ sepsis = "b" \}'):
        task.fitted(OneLayer(["a", "b"]), Labels("models.risk"))


def test_a_history_too_long_to_audit_is_refused_with_the_cure():
    with pytest.raises(InputError, match="9,001 positions, and the limit is 8,192; keep the newest"):
        OneLayer().encode(History([["I10"] * 9000], [None]))


def assert_plain(model, sequences, passes):
    found = capture(
        model, sequences, [[0]] * len(sequences), CaptureSettings(select="all", layer=0, lenses=["untrained"])
    )
    for row, (encoded, done) in enumerate(zip(sequences, passes, strict=True)):
        gradients, weights = read(done, pieces_of(encoded), 0, model.causal)
        assert found.sequences.probability[row] == pytest.approx(done.logits.sigmoid().item(), abs=1e-5)
        assert rows_of(found, row) == (
            pytest.approx(gradients, abs=1e-5),
            pytest.approx(weights["layer 0"], abs=1e-5),
        )


@pytest.mark.parametrize(("family", "outputs"), [("bert", 2), ("gpt2", 1)])
def test_a_classifier_over_codes_needs_no_python(audited, histories, tmp_path, family, outputs):
    study = copy_study(audited[0], tmp_path / "copy")
    network, tokenizer = code_classifier(family, outputs)
    network.save_pretrained(study.with_name("net"))
    ids = tokenizer.get_vocab()
    keys = '"transformers"\nname = "./net"\nbins = "bins.json"'
    if family == "bert":
        tokenizer.save_pretrained(study.with_name("net"))
    else:
        del ids["[CLS]"]
        keys += '\nvocabulary = "vocab.json"'
    bins = {"LAB//lactate": {"edges": [1.5], "tokens": ["low", "high"]}}
    toml = study.read_text().replace('"python"', keys)
    run(
        write_study(study.parent, toml, vocab_json=json.dumps(ids), bins_json=json.dumps(bins)),
        only="models.risk",
    )
    model, passes = loaded(study), []
    for history in histories:
        events = zip(chain(*history.visits), chain(*history.values), strict=True)
        tokens = [
            ("high" if value > 1.5 else "low") if code == "LAB//lactate" else code for code, value in events
        ]
        tokens = ["[CLS]", *tokens[-10:], "[SEP]"] if family == "bert" else tokens[-12:]
        done = run_classifier(network, [ids[token] for token in tokens])
        passes.append(
            Pass(done.embedded, done.logits.diff() if outputs == 2 else done.logits, done.attentions)
        )
        assert model.encode(model.binned(history)).tokens == [token for token in tokens if token[0] != "["]
    assert model.exclusive == [["low", "high"]]
    assert_plain(model, list(map(model.encode, histories)), passes)
    stored = rows(study, "SELECT probability FROM outcome_predictions ORDER BY pathway_id, days LIMIT 8")
    assert np.ravel(stored) == pytest.approx([done.logits.sigmoid().item() for done in passes], abs=1e-5)


@pytest.mark.parametrize("text", ['{"K": [2, 1]}', '{"K": {"edges": [1], "tokens": ["a"]}}', '{"K": "1"}'])
def test_faulty_bins_are_refused(tmp_path, text):
    (tmp_path / "bins.json").write_text(text)
    with pytest.raises(InputError, match=r"bins\.json"):
        read_bins(tmp_path / "bins.json")


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    small = '"behrt"\nwidth = 32\nfeed_forward = 32\npretrain_epochs = 1\nscore_splits = ["test"]'
    study = write_outcome_study(tmp_path_factory.mktemp("behrt"), MODEL.replace('"python"', small), 2500)
    run(study)
    return study


def test_behrt_comes_near_the_true_model(trained):
    held_out = frame(trained, "SELECT DISTINCT pathway_id AS patient_id FROM outcome_predictions")
    truth = pl.read_csv(trained.with_name("labels.csv")).join(held_out, "patient_id")
    scores = dict(rows(trained, "SELECT metric, value FROM model_scores"))
    assert scores["n_labels"] == len(truth)
    for metric in ("auroc", "code_counts_auroc"):
        assert scores[metric] == pytest.approx(roc_auc_score(truth["label"], truth["risk"]), abs=0.05)
    assert rows(trained, "SELECT topic FROM cautions WHERE kind = 'model'") == []


def test_behrt_bins_on_training_patients_and_equals_a_plain_bert(trained, histories):
    model = loaded(trained)
    assert LEAK not in model.vocabulary.codes
    query = """
        SELECT v.value FROM visits AS v JOIN kept_split_facts AS k ON patient_id = record_id
        WHERE k.split = 'train' AND v.code = 'LAB//lactate'"""
    fifths = np.quantile(frame(trained, query)["value"], [0.2, 0.4, 0.6, 0.8], method="inverted_cdf")
    assert model.vocabulary.bins.edges["LAB//lactate"] == fifths.tolist()
    assert [f"LAB//lactate//Q{n}" for n in range(1, 6)] in model.exclusive
    network = Behrt(model.config, model.vocabulary)
    network.load_state_dict(load_file(next(trained.parent.rglob(WEIGHTS))))
    sequences = list(map(model.encode, histories))
    assert [model.encode(model.binned(history)).tokens for history in histories] == [
        x.tokens for x in sequences
    ]
    assert_plain(model, sequences, map(PlainBehrt(network).run, sequences))
    answers = attendb.predict(
        trained,
        "risk",
        write_study(trained.parent / "new", "", new_csv=planted_outcome(3)[0].filter(kind="lab")).with_name(
            "new.csv"
        ),
    )
    assert answers["label"].to_list() == ["sepsis"] * 3


def test_new_ids_and_a_threshold_neither_train_behrt_again_nor_put_its_patients_in_test(trained, tmp_path):
    study = copy_study(trained, tmp_path / "copy")
    renamed = pl.col("patient_id") + "x"
    files = {
        f"{name}_csv": pl.read_csv(study.with_name(f"{name}.csv")).with_columns(renamed)
        for name in ("events", "labels")
    }
    assert ("risk", "train") not in run(
        write_study(study.parent, study.read_text() + "threshold = 0.4", **files)
    )
    query = "SELECT rtrim(pathway_id, 'x'), days, probability FROM outcome_predictions ORDER BY ALL"
    assert rows(study, query) == rows(trained, query)
    assert rows(study, "SELECT value FROM model_scores WHERE metric = 'threshold'") == [(0.4,)]
