import math

import pytest
import torch

from attendb.models.attention.faithfulness import mask_edges, remove_tokens
from attendb.models.history import History
from attendb.models.huggingface.classifier import Classifier
from reference.attention import PlainBehrt
from support.attention import planted_histories, random_behrt
from support.classifiers import TEXTS, tiny_classifier

HISTORIES = planted_histories(8)


@pytest.fixture(scope="module")
def behrt():
    network, model = random_behrt(HISTORIES)
    return network, model, [model.encode(history) for history in HISTORIES]


def classifier(family):
    model = Classifier(*tiny_classifier(family))
    return model, [model.encode(text) for text in TEXTS]


@pytest.mark.parametrize("family", ["behrt", "bert"])
def test_the_last_layer_of_a_cls_model_changes_nothing_and_an_earlier_one_does(behrt, family):
    model, sequences = behrt[1:] if family == "behrt" else classifier(family)
    last, earlier = (mask_edges(model, sequences, [1] * len(sequences), layer, 0) for layer in (-1, -2))
    assert len(last) == len(earlier) >= 25
    assert {(trial.change, trial.target_drop, trial.moved) for trial in last} == {(0, 0, False)}
    assert all(trial.moved and trial.change > 0 for trial in earlier)


def test_the_last_layer_of_a_causal_model_does_reach_the_prediction():
    model, sequences = classifier("gpt2")
    trials = mask_edges(model, sequences[:2], [0, 0], -1, 0)
    assert [(x.moved, x.n_removed) for x in trials if x.removed == "all edges"] == [(True, 45), (True, 3)]


def test_masking_the_strongest_edges_equals_a_direct_computation(behrt):
    network, model, sequences = behrt
    trials = mask_edges(model, sequences, [4] * 8, 1, 0)
    for index, encoded in enumerate(sequences):
        plain = PlainBehrt(network)
        intact = plain.run(encoded)
        weights = intact.attentions[1][0].mean(0).tolist()
        edges = [(i, j) for i in encoded.positions for j in encoded.positions if i != j]
        edges = sorted(edges, key=lambda edge: -weights[edge[0]][edge[1]])[: math.ceil(len(edges) / 5)]
        bias = torch.zeros(1, 1, len(encoded), len(encoded))
        for i, j in edges:
            bias[..., i, j] = -torch.inf
        with plain.bert.encoder.layer[1].register_forward_pre_hook(lambda _, x, b=bias: (x[0], b, *x[2:])):
            drop = (intact.logits.sigmoid() - plain.run(encoded).logits.sigmoid())[0, 4].item()
        _, strongest, *random = (trial for trial in trials if trial.sequence == index)
        assert (strongest.target_drop, strongest.change) == pytest.approx((drop, abs(drop)), abs=1e-6)
        assert {trial.n_removed for trial in [strongest, *random]} == {len(edges)}
        assert len({trial.target_drop for trial in random}) == 3


def test_random_edges_follow_the_seed_and_not_the_companions(behrt):
    _, model, sequences = behrt

    def drops(sequences, seed):
        return [x.target_drop for x in mask_edges(model, sequences, [4] * len(sequences), 0, seed)[-3:]]

    assert drops(sequences[-1:], 0) == pytest.approx(drops(sequences, 0), abs=1e-6)
    assert drops(sequences, 1) != pytest.approx(drops(sequences, 0), abs=1e-6)


def test_a_model_that_cannot_be_masked_says_so_rather_than_no_change():
    model, sequences = classifier("mpnet")
    assert mask_edges(model, sequences, [0] * 6, 0, 0) is None


def test_removing_a_code_equals_a_history_without_it(behrt):
    network, model, _ = behrt
    whole, less = (
        model.encode(History([codes, ["C20"]], [9000, 9900])) for codes in (["C21", "C11"], ["C21"])
    )
    before, after = (
        PlainBehrt(network).run(encoded).logits[0, 4].sigmoid().item() for encoded in (whole, less)
    )
    trials = remove_tokens(model, [whole], [4], [[2]], 0)
    assert [trial.removed for trial in trials] == ["token", *["random token"] * 3]
    assert trials[0].change not in [trial.change for trial in trials[1:]]
    assert trials[0].target_drop == pytest.approx(before - after, abs=1e-6)


def test_removing_a_word_gives_the_tvd_and_scores_the_original_target():
    network, tokenizer = tiny_classifier("bert", id2label={0: "a", 1: "b", 2: "c"})
    model = Classifier(network, tokenizer)
    before, after = (
        network.eval()(**tokenizer(text, return_tensors="pt")).logits[0].softmax(0)
        for text in ("no headaches now", "no now")
    )
    target = int(before.argmin())
    trial = remove_tokens(model, [model.encode("no headaches now")], [target], [[2]], 0)[0]
    assert trial.change == pytest.approx((before - after).abs().sum().item() / 2, abs=1e-6)
    assert trial.target_drop == pytest.approx((before - after)[target].item(), abs=1e-6)


def test_trials_need_two_units():
    model, _ = classifier("gpt2")
    short = [model.encode(""), model.encode("pain")]
    assert remove_tokens(model, short, [0, 0], [[], [0]], 0) == mask_edges(model, short, [0, 0], 0, 0) == []
