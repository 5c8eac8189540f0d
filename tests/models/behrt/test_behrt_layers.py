"""BEHRT's layers, used in ways that an audit of it does not."""

import numpy as np
import torch

from attendb.models.attention.batches import Batch, predict_logits
from attendb.models.attention.capture import CaptureSettings, capture
from attendb.models.attention.linear import Tape
from attendb.models.attention.model import AuditedModel
from attendb.models.attention.probe import Probe
from support.attention import planted_histories, random_behrt

HISTORIES = planted_histories(30)
TARGETS = [[index] for index in range(30)]
SETTINGS = CaptureSettings(top_k=16, lenses=["heads", "rollout"])


def figures(captured):
    assert 5 < captured.sequences.correct.sum() < len(HISTORIES)
    columns = [captured.sequences.probability, captured.units.gradient, captured.triplets.weight]
    return np.concatenate([*columns, *captured.triplets.lenses.values()])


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
    model = Twice(random_behrt(HISTORIES)[1])
    sequences = [model.encode(history) for history in HISTORIES]
    found = figures(capture(model, sequences, TARGETS, SETTINGS))
    monkeypatch.setattr(
        Tape, "output", lambda _, layer, x: torch.nn.functional.linear(x, layer.weight, layer.bias)
    )
    np.testing.assert_allclose(found, figures(capture(model, sequences, TARGETS, SETTINGS)), 1e-4, 1e-5)


def test_a_hook_on_a_layer_takes_effect():
    _, model = random_behrt(HISTORIES)
    sequences = [model.encode(history) for history in HISTORIES]
    model.encoder.layer[1].register_forward_hook(lambda _, __, output: torch.zeros_like(output))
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
