from dataclasses import replace

import pytest

from attendb.models.behrt.vocabulary import SPECIALS, Vocabulary
from attendb.models.history import History
from support.attention import TINY

HISTORY = History([["a", "b"], ["c"], ["d", "e"]], [0, 400, None])
VOCABULARY = Vocabulary.of([HISTORY, History([["SEP"]], [0])])
NAMES = [f"[{name}]" for name in SPECIALS] + list(VOCABULARY.labels)


def spelled(encoded):
    return " ".join(NAMES[number] for number in encoded.inputs["code"])


def test_layout():
    encoded = VOCABULARY.encode(HISTORY, TINY)
    assert spelled(encoded) == "[CLS] a b [SEP] c [SEP] d e [SEP]"
    assert encoded.inputs["visit"].tolist() == [0, 0, 0, 0, 1, 1, 2, 2, 2]
    assert encoded.inputs["age"].tolist() == [2, 2, 2, 2, 3, 3, 1, 1, 1]
    assert encoded.positions.tolist() == [1, 2, 4, 6, 7]


@pytest.mark.parametrize(
    ("limit", "kept"),
    [
        (9, "a b [SEP] c [SEP] d e"),
        (8, "b [SEP] c [SEP] d e"),
        (7, "c [SEP] d e"),
        (6, "c [SEP] d e"),
        (3, "e"),
    ],
)
def test_the_newest_tokens_are_kept(limit, kept):
    encoded = VOCABULARY.encode(HISTORY, replace(TINY, max_tokens=limit))
    assert spelled(encoded) == f"[CLS] {kept} [SEP]"
    assert encoded.truncated == (limit < 9)
    assert encoded.inputs["visit"][1] == 0


def test_unknown_codes_are_no_unit_and_a_code_is_never_special():
    encoded = VOCABULARY.encode(History([["z", "SEP", "CLS", "a"]], [5]), TINY)
    assert spelled(encoded) == "[CLS] [UNK] SEP [UNK] a [SEP]"
    assert (encoded.tokens, encoded.positions.tolist()) == (["SEP", "a"], [2, 4])


def test_taking_a_unit_out():
    encoded = VOCABULARY.encode(HISTORY, TINY).without(1)
    assert spelled(encoded) == "[CLS] a [SEP] c [SEP] d e [SEP]"
    assert (encoded.tokens, encoded.positions.tolist()) == (["a", "c", "d", "e"], [1, 3, 5, 6])


def test_the_baseline_counts_each_patient_once_and_only_visits_that_are_predicted():
    start = [["x"]] * 3
    histories = [History([*start, ["a"], ["a", "b"]], [0] * 5), History([*start, ["b"]], [0] * 4)]
    assert Vocabulary.of(histories).frequencies == [0.5, 0.75, 0]
