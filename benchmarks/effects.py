"""Deleting each code of each history, against Captum's FeatureAblation with one history's deletions in one batch.

Both give the effects on all targets. Captum masks the deleted positions, which spares it encoding a history again.
The weights are random, which changes no timing.
"""

import statistics
import time
from collections.abc import Callable, Sequence

import numpy as np
import torch
from captum.attr import FeatureAblation

from attendb.models.attention.model import AuditedModel
from attendb.models.attention.probe import Probe
from attendb.models.behrt.network import Behrt
from attendb.models.behrt.vocabulary import Vocabulary
from attendb.models.delphi.model import Delphi
from attendb.models.delphi.network import DelphiConfig, DelphiNetwork
from attendb.models.effects.deletion import deletions, effects
from attendb.models.effects.outputs import Outputs
from attendb.models.history import History
from benchmarks.audit import CODES, CONFIG, _histories

DELPHI = DelphiConfig(n_layer=12, n_head=12, n_embd=120, block_size=96, vocab_size=1270, bias=False)
Forward = Callable[[dict[str, torch.Tensor], torch.Tensor], torch.Tensor]


def lifetimes(count: int, tokens: Sequence[str]) -> list[History]:
    """About 24 first diagnoses each, as Delphi's synthetic patients have."""
    rng, histories = np.random.default_rng(0), []
    for size in 2 + rng.poisson(rng.gamma(4, 22 / 4, count)).clip(max=70):
        ages = np.sort(rng.triangular(0, 27000, 29000, size)).astype(int).tolist()
        histories.append(
            History([[str(code)] for code in rng.choice(tokens[4:], size, replace=False)], ages, "F")
        )
    return histories


def ours(model: AuditedModel, histories: Sequence[History]) -> list[np.ndarray]:
    outputs = Outputs({label: place for place, label in enumerate(model.labels)}, model.labels)
    return effects(model, [deletions(model, history, {}) for history in histories], outputs)


def _captum(model: AuditedModel, forward: Forward, histories: Sequence[History]) -> list[np.ndarray]:
    found = []
    for history in histories:
        encoded, sources = model.encode(history), sorted({code for visit in history.visits for code in visit})
        inputs = {name: torch.tensor(values)[None] for name, values in encoded.inputs.items()}
        texts = [encoded.tokens[unit] if unit >= 0 else None for unit in encoded.units]
        free = torch.tensor([text in sources for text in texts])
        features = torch.tensor([[sources.index(text) for text in texts if text in sources]])

        def masked(kept: torch.Tensor, inputs: dict = inputs, free: torch.Tensor = free) -> torch.Tensor:
            mask = torch.ones(len(kept), len(free), dtype=torch.bool)
            mask[:, free] = kept > 0
            return forward({name: x.expand(len(kept), -1) for name, x in inputs.items()}, mask)

        ablation = FeatureAblation(lambda kept, masked=masked: masked(kept).flatten(1))
        with torch.no_grad():
            attributions = ablation.attribute(
                torch.ones(features.shape), feature_mask=features, perturbations_per_eval=len(sources)
            )
        found.append(attributions.numpy())
    return found


def _ratio(
    model: AuditedModel, forward: Forward, histories: Sequence[History], rounds: int
) -> tuple[float, float]:
    timings = []
    for _ in range(rounds):  # in turns, so that both meet the same load
        marks = [time.perf_counter()]
        ours(model, histories)
        marks.append(time.perf_counter())
        _captum(model, forward, histories)
        timings.append(np.diff([*marks, time.perf_counter()]))
    own, captum = (statistics.median(column) for column in zip(*timings, strict=True))
    return captum / own, len(histories) / own


def measure(quick: bool) -> dict[str, float]:
    torch.manual_seed(0)
    count, rounds = (8, 1) if quick else (100, 3)
    tokens = [f"t{number}" for number in range(DELPHI.vocab_size)]
    delphi = Delphi(DelphiNetwork(DELPHI), tokens, 5).eval()

    def causal(inputs: dict[str, torch.Tensor], mask: torch.Tensor) -> torch.Tensor:
        network = delphi.network
        x = network.wte(inputs["tokens"]) + network.wae(inputs["days"])
        seen = mask[:, None, None] & mask.new_ones(mask.shape[1], mask.shape[1]).tril()
        bias = torch.where(seen, 0.0, -torch.inf)
        for block in network.h:
            x = block(x, bias, Probe())
        return network.ln_f(x[:, -1]) @ network.wte.weight.T

    vocabulary = Vocabulary.of([History([CODES], [None])])
    network = Behrt(CONFIG, vocabulary).requires_grad_(False).eval()

    def whole(inputs: dict[str, torch.Tensor], mask: torch.Tensor) -> torch.Tensor:
        return network.classifier(network.pooler(network.hidden_states(inputs, mask)[:, 0]))

    figures = {}
    for name, model, forward, histories in (
        ("causal", delphi, causal, lifetimes(count, tokens)),
        ("behrt", network, whole, _histories(count)),
    ):
        ratio, rate = _ratio(model, forward, histories, rounds)
        figures |= {f"effects_vs_captum_{name}": ratio, f"effects_{name}_histories_per_second": rate}
    return figures
