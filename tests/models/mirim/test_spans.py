import random

import numpy as np
import pytest
import torch
from seqeval.metrics import f1_score, precision_score, recall_score
from seqeval.scheme import IOBES
from sklearn.metrics import precision_recall_fscore_support

from attendb.errors import StudyError
from attendb.models.mirim import crf
from attendb.models.mirim.config import MirimConfig
from attendb.models.mirim.document import Document, Span
from attendb.models.mirim.heads import Classifier
from attendb.models.mirim.scores import (
    lenient_scores,
    official_counts,
    overlapping_counts,
    pooled,
    strict_counts,
)
from attendb.models.mirim.tags import allowed_transitions, to_spans, to_tags
from reference.mirim import all_paths
from support.mirim import MODULES, spaced_offsets

LABELS = ["DRUG", "GENE"]
NAMES = ["O", *(f"{role}-{label}" for label in LABELS for role in "BIES")]


def text(words, **fields):
    return Document(words.split(), spaced_offsets(words.split()), **fields)


def genes(*offsets):
    return [Span(start, end, "GENE") for start, end in offsets]


def random_tags(rng, documents, steps):
    scores = rng.normal(size=(documents, steps, len(NAMES))).astype(np.float32)
    scores[..., 0] += 1
    return crf.viterbi(scores, np.where(allowed_transitions(2), 0, -np.inf), np.full(documents, steps))


@pytest.mark.parametrize("scale", [1, 60])
def test_the_crf_equals_a_sum_over_all_paths(scale):
    torch.manual_seed(0)
    lengths = np.array([3, 0, 1, 4, 2])
    scores = (scale * torch.randn(5, 4, 5)).requires_grad_()
    transitions = torch.randn(5, 5).where(torch.tensor(allowed_transitions(1)), -torch.inf)
    best = crf.viterbi(scores.detach().numpy(), transitions.numpy(), lengths)
    present = torch.tensor(np.arange(4) < lengths[:, None])
    expected = []
    for row, length in enumerate(lengths):
        paths = all_paths(scores[row, :length], transitions)
        assert tuple(best[row, :length]) == max(paths, key=paths.get)
        expected.append(torch.stack([*paths.values()]).logsumexp(0) - paths[(0,) * length])
    found = crf.negative_log_likelihood(scores, transitions, torch.zeros(5, 4, dtype=torch.long), present)
    torch.testing.assert_close(found, torch.stack(expected), atol=1e-4, rtol=1e-5)
    gradients = [torch.autograd.grad(loss, scores) for loss in (found.sum(), sum(expected))]
    torch.testing.assert_close(*gradients, atol=1e-4, rtol=1e-4)


def test_strict_scores_equal_seqeval():
    rng, document = np.random.default_rng(0), text("a bb c ddd e f")
    gold, predicted = random_tags(rng, 300, 6), random_tags(rng, 300, 6)
    spans = [[set(to_spans(row, document, LABELS)) for row in rows] for rows in (predicted, gold)]
    found = pooled(map(strict_counts, *spans))
    named = [[[NAMES[tag] for tag in row] for row in rows] for rows in (gold, predicted)]
    for name, oracle in {"precision": precision_score, "recall": recall_score, "f1": f1_score}.items():
        assert 0 < found[name] == pytest.approx(oracle(*named, mode="strict", scheme=IOBES))


def test_tags_survive_the_trip_through_spans():
    words = "a bb c ddd e f"
    for row in random_tags(np.random.default_rng(1), 50, 6):
        assert to_tags(text(words, spans=to_spans(row, text(words), LABELS)), LABELS).tolist() == row.tolist()


def test_spans_that_tags_cannot_express_are_trained_on_as_well_as_can_be():
    document = text("anti-p53 binds tumor necrosis factor", spans=genes((5, 8), (21, 29), (15, 36), (8, 9)))
    assert [NAMES[tag] for tag in to_tags(document, LABELS)] == ["S-GENE", "O", "B-GENE", "I-GENE", "E-GENE"]


@pytest.mark.parametrize(
    ("predicted", "gold", "counts"),
    [
        (genes((0, 4)), genes((4, 9)), (1, 0, 0)),
        (genes((0, 3)), genes((4, 9)), (0, 1, 1)),
        (genes((0, 2), (3, 9)), genes((0, 9)), (1, 1, 0)),
        (genes((0, 9)), genes((0, 2), (4, 9)), (1, 0, 1)),
        (genes((0, 5), (8, 9)), genes((0, 9), (2, 3)), (2, 0, 0)),
        ([Span(0, 4, "DRUG")], genes((0, 4)), (0, 1, 1)),
    ],
)
def test_overlapping_counts(predicted, gold, counts):
    assert overlapping_counts(predicted, gold) == counts


@pytest.mark.parametrize(
    ("predicted", "counts"),
    [
        (genes((0, 10)), (1, 0, 0)),
        (genes((0, 4)), (1, 0, 0)),
        (genes((0, 4), (6, 10)), (1, 0, 0)),
        (genes((10, 14)), (0, 0, 1)),
        (genes((0, 5)), (0, 1, 1)),
    ],
)
def test_official_counts(predicted, counts):
    assert official_counts(predicted, genes((0, 10)), genes((0, 4), (6, 10), (10, 14))) == counts


def test_official_scores_need_alternatives():
    assert "official_f1" not in lenient_scores([genes((0, 1))], [text("a", spans=genes((0, 1)))])
    assert (
        lenient_scores([genes((0, 1))], [text("a", spans=genes((0, 1)), alternatives=[])])["official_f1"] == 1
    )


@pytest.mark.parametrize(
    ("labels", "positive", "pooled_over"),
    [("10", "", "1"), ("ab", "", "b"), ("ab", "a", "a"), ("abc", "", "abc"), ("abc", "bc", "bc")],
)
def test_classification_scores_equal_scikit_learn(labels, positive, pooled_over):
    head = Classifier(MirimConfig("classification", MODULES, positive=tuple(positive)), labels)
    gold, predicted = (random.Random(seed).choices(labels, k=60) for seed in (0, 1))
    claims = [
        head.claims(answer, text("a", label=label)) for answer, label in zip(predicted, gold, strict=True)
    ]
    expected = precision_recall_fscore_support(gold, predicted, labels=list(pooled_over), average="micro")
    assert list(pooled(strict_counts(*pair) for pair in claims).values()) == pytest.approx(expected[:3])


def test_an_unknown_positive_class_is_named():
    with pytest.raises(StudyError, match=r"positive names 'ade'.*The view `documents` has the labels"):
        Classifier(MirimConfig("classification", MODULES, positive=("ade",)), ["NoADE", "ADE"])
