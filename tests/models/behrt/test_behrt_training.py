import json
from dataclasses import replace

import pytest
import torch
from sklearn.metrics import average_precision_score, roc_auc_score

from attendb.errors import InputError, StudyError
from attendb.models.behrt.checkpoint import load_behrt
from attendb.models.behrt.scoring import next_visits, ranking_metrics, score_behrt
from attendb.models.behrt.training import train_behrt
from attendb.models.history import History
from support.attention import TINY, planted_histories

QUICK = replace(TINY, layers=1, pretrain_epochs=2, epochs=3, batch_size=32, visits_per_patient=1)
TRAIN, DEV = planted_histories(64), planted_histories(20, seed=1)


def train(folder, config=QUICK, histories=TRAIN, dev=DEV, seed=0, **options):
    train_behrt(histories, dev, config, seed=seed, folder=folder, device="cpu", **options)
    return (folder / "model.safetensors").read_bytes()


def epochs(folder):
    return json.loads((folder / "training.json").read_text())["epochs"]


def stop_at(phase, step):
    def progress(label, done, total):
        if (label, done) == (phase, step):
            raise KeyboardInterrupt

    return progress


def test_learns_planted_clusters(tmp_path):
    config = replace(
        QUICK, width=32, dropout=0.0, pretrain_epochs=0, epochs=10, learning_rate=5e-3, visits_per_patient=1
    )
    train(tmp_path, config, planted_histories(4000))
    scores = score_behrt(load_behrt(tmp_path, "cpu"), planted_histories(100, seed=2))
    assert scores["baseline_auroc"] < 0.6
    assert scores["auroc"] > 0.8


def test_keeps_the_epoch_that_is_best_on_dev(tmp_path):
    train(tmp_path, replace(QUICK, epochs=8, learning_rate=0.1))
    scores = [epoch["dev_aps"] for epoch in epochs(tmp_path)[2:]]
    assert score_behrt(load_behrt(tmp_path, "cpu"), DEV)["aps"] == max(scores) > scores[-1]


@pytest.mark.parametrize(
    ("phase", "step", "resumes_at"), [("pre-training", 4, 3), ("fine-tuning", 1, 1), ("fine-tuning", 6, 5)]
)
def test_a_resumed_run_equals_an_unbroken_one(tmp_path, phase, step, resumes_at):
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "broken", progress=stop_at(phase, step))
    steps = []
    assert train(tmp_path / "broken", progress=lambda *x: steps.append(x[:2])) == train(tmp_path / "whole")
    assert steps[0] == (phase, resumes_at)
    assert epochs(tmp_path / "broken") == epochs(tmp_path / "whole")


def test_only_the_same_training_is_resumed_or_skipped(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "used", histories=TRAIN[::-1], progress=stop_at("fine-tuning", 3))
    first = train(tmp_path / "used")
    assert first == train(tmp_path / "fresh")
    assert train(tmp_path / "used", progress=lambda *_: pytest.fail("trained again")) == first
    assert train(tmp_path / "used", seed=1) != first


def test_a_checkpoint_is_private_and_damage_is_named(tmp_path):
    folder = tmp_path / "model"
    train(folder, dev=[])
    names = ["config.json", "model.safetensors", "training.json", "vocabulary.json"]
    assert {path.name: path.stat().st_mode & 0o777 for path in folder.iterdir()} == dict.fromkeys(
        names, 0o600
    )
    assert folder.stat().st_mode & 0o777 == 0o700
    (folder / "model.safetensors").write_bytes(b"cut short")
    with pytest.raises(InputError, match="no usable BEHRT checkpoint"):
        load_behrt(folder)


def test_refusals(tmp_path):
    with pytest.raises(InputError, match="none of the 64 training patients has the 4 visits"):
        train(tmp_path, histories=[history.before(3) for history in TRAIN])
    with pytest.raises(StudyError, match="lower learning_rate"):
        train(tmp_path, replace(QUICK, learning_rate=1e30))
    with pytest.raises(StudyError, match='device "tpu" is not on this machine'):
        train_behrt(TRAIN, DEV, QUICK, seed=0, folder=tmp_path, device="tpu")


@pytest.mark.parametrize(("visits", "scored"), [(3, []), (4, [3]), (6, [3, 4, 5]), (19, [5, 9, 13, 17])])
def test_scored_visits_follow_their_history(visits, scored):
    history = History([[str(visit)] for visit in range(visits)], [None] * visits)
    assert [(len(past.visits), codes) for past, codes in next_visits(history)] == [
        (visit, [str(visit)]) for visit in scored
    ]


def test_metrics_equal_scikit_learn_with_ties():
    torch.manual_seed(0)
    scores, truth = torch.randint(6, (30, 15)).float(), torch.rand(30, 15) < 0.3
    truth[:, 0], truth[:, 1] = True, False
    aps, auroc, *_ = ranking_metrics(scores, truth).mean(0).tolist()
    assert aps == pytest.approx(average_precision_score(truth, scores, average="samples"))
    assert auroc == pytest.approx(roc_auc_score(truth, scores, average="samples"))


def test_recall_shares_the_last_place_between_ties():
    scores, truth = torch.tensor([[3.0, 2, 2, 1]]), torch.tensor([[True, True, False, True]])
    assert ranking_metrics(scores, truth)[0, 2:].tolist() == pytest.approx([1.5 / 3, 1])
