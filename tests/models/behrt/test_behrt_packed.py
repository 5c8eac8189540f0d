"""The unpadded path, against the plain layers and autograd."""

from dataclasses import replace

import numpy as np
import pytest
import torch

from attendb.models.attention.batches import Batch, predict_logits
from attendb.models.attention.capture import CaptureSettings, capture
from attendb.models.attention.model import AuditedModel
from attendb.models.attention.probe import Probe
from attendb.models.behrt import inference, packed
from attendb.models.behrt.packing import Packing
from attendb.models.scratch import scratch
from support.attention import TINY, planted_histories, random_behrt

HISTORIES = planted_histories(30)
TARGETS = [[index] for index in range(30)]
SETTINGS = CaptureSettings(top_k=16, lenses=["heads", "rollout"])


def figures(captured):
    assert 5 < captured.sequences.correct.sum() < len(HISTORIES)
    columns = [captured.sequences.probability, captured.units.gradient, captured.triplets.weight]
    return np.concatenate([*columns, *captured.triplets.lenses.values()])


def assert_same_as_plain(model, monkeypatch):
    sequences = [model.encode(history) for history in HISTORIES]
    found = figures(capture(model, sequences, TARGETS, SETTINGS))
    monkeypatch.setattr(inference, "run_packed", lambda *_: None)
    np.testing.assert_allclose(found, figures(capture(model, sequences, TARGETS, SETTINGS)), 1e-4, 1e-5)


@pytest.mark.parametrize("layers", [1, 2, 4])
def test_an_audit_equals_that_of_the_plain_layers(monkeypatch, layers):
    assert_same_as_plain(random_behrt(HISTORIES, replace(TINY, layers=layers))[1], monkeypatch)


def test_each_real_token_goes_forward_once_and_only_correct_ones_go_back(monkeypatch):
    _, model = random_behrt(HISTORIES)
    sequences, rows = [model.encode(history) for history in HISTORIES], {"_forward": [], "_backward": []}
    for name, seen in rows.items():
        step = getattr(packed, name)

        def counted(*arguments, seen=seen, step=step):
            output = step(*arguments)
            seen.append(len(output))
            return output

        monkeypatch.setattr(packed, name, counted)
    correct = capture(model, sequences, TARGETS, SETTINGS).sequences.correct
    lengths = np.array([len(sequence) for sequence in sequences])
    assert sum(rows["_forward"]) == (TINY.layers - 1) * lengths.sum()
    assert sum(rows["_backward"]) == (TINY.layers - 1) * lengths[correct].sum()


@pytest.mark.parametrize("shift", [0, 300, -300])
def test_attention_and_its_gradient_hold_where_exponentials_overflow_or_vanish(shift):
    torch.manual_seed(0)
    lengths, heads = [5, 5, 1, 3, 5], 2
    packing, mask = Packing(lengths, 6, heads), torch.arange(6) < torch.tensor(lengths)[:, None]
    query, key, value, given = torch.randn(4, 5, 6, 8, dtype=torch.float64)
    query[..., ::4], key[..., ::4] = 2 * shift, 3
    inputs = [x.requires_grad_() for x in (query.clone(), key.clone(), value.clone())]
    q, k, v = (x.unflatten(-1, (heads, -1)).transpose(1, 2) for x in inputs)
    weights = (q @ k.mT / 2).masked_fill(~mask[:, None, None], -torch.inf).softmax(-1) * mask[
        :, None, :, None
    ]
    context = (weights @ v).transpose(1, 2).flatten(2)

    tokens = [packing.pack(x) for x in (query, key, value)]
    torch.testing.assert_close(packing.weights(*tokens[:2], 0.5), weights)
    torch.testing.assert_close(packing.unpack(packing.attend(*tokens, 0.5)), context)
    found = [packing.unpack(x) for x in packing.attend_backward(*tokens, 0.5, packing.pack(given))]
    torch.testing.assert_close(found, list(torch.autograd.grad(context, inputs, given)))


class Twice(AuditedModel):
    """One BEHRT that reads each history with its ages and without."""

    def __init__(self, inner):
        super().__init__()
        self.inner, self.labels, self.n_layers = inner, inner.labels, inner.n_layers

    def encode(self, item):
        return self.inner.encode(item)

    def forward(self, inputs, mask, probe):
        ageless = self.inner({**inputs, "age": torch.ones_like(inputs["age"])}, mask, Probe())
        return self.inner(inputs, mask, probe) + ageless


def test_a_model_may_run_behrt_twice(monkeypatch):
    assert_same_as_plain(Twice(random_behrt(HISTORIES)[1]), monkeypatch)


def test_a_hook_on_a_layer_takes_effect():
    _, model = random_behrt(HISTORIES)
    sequences = [model.encode(history) for history in HISTORIES]
    model.layers[1].register_forward_hook(lambda _, __, output: torch.zeros_like(output))
    logits = predict_logits(model, sequences)
    torch.testing.assert_close(logits, logits[:1].expand_as(logits))


def test_a_mask_may_hide_tokens_anywhere():
    network, model = random_behrt(HISTORIES)
    batch = Batch.of([model.encode(history) for history in HISTORIES], model.device)
    batch.mask[:, 2] = False
    with torch.no_grad():
        torch.testing.assert_close(
            model(batch.inputs, batch.mask, Probe()), network(batch.inputs, batch.mask)
        )


def test_scratch_memory_is_lent_again_only_when_no_view_of_it_is_left():
    first = scratch(1000)
    address, view = first.data_ptr(), first[10:20]
    del first
    second = scratch(1000)
    assert second.data_ptr() != address
    del view
    assert scratch(900).data_ptr() == address
    assert len(scratch(50_000_000)) == 50_000_000
