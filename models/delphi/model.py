"""A Delphi checkpoint as an audited model. No code in the file is run."""

from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from attendb.errors import InputError
from attendb.models.attention.encoded import NO_UNIT, Encoded
from attendb.models.attention.model import AuditedModel
from attendb.models.attention.probe import Probe
from attendb.models.delphi.network import DelphiConfig, DelphiNetwork
from attendb.models.effects.tree import Tree
from attendb.models.history import History

PADDING, NO_EVENT = 0, 1
SEXES = {"F": 2, "M": 3}
LIFESTYLE = ("BMI", "Smoking", "Alcohol")


class Delphi(AuditedModel):
    """Its logits are the logs of rates, so their softmax is each event's chance of coming next."""

    causal = rates = thread_safe = True

    def __init__(self, network: DelphiNetwork, tokens: Sequence[str], no_event_years: float) -> None:
        super().__init__()
        self.network, self.tokens, self.no_event_years = network.requires_grad_(False), tokens, no_event_years
        self.ids = {token: number for number, token in enumerate(tokens) if number > NO_EVENT}
        self.predicted = sorted(set(self.ids.values()) - set(network.config.ignore_tokens))
        self.labels, self.n_layers = [tokens[number] for number in self.predicted], network.config.n_layer
        levels = [[f"{name}_{level}" for level in ("low", "mid", "high")] for name in LIFESTYLE]
        sexes = [tokens[number] for number in SEXES.values()]
        self.exclusive = [sexes, *(each for each in levels if self.ids.keys() >= set(each))]

    def binned(self, history: History) -> History:
        """With each code's first occurrence alone, which is all that Delphi is trained on."""
        visits, seen = [], set[str]()
        for visit in history.visits:
            visits.append([code for code in dict.fromkeys(visit) if code not in seen])
            seen.update(visit)
        return replace(history, visits=visits, kinds=None, times=None, values=None)

    def encode(self, item: History) -> Encoded:
        """The events by age, a `No event` every few years, and a last one that asks what comes next."""
        ages = [age for age in item.ages if age is not None]
        if len(ages) < len(item.ages):
            raise InputError("Delphi reads ages, and a visit has none. Give the dataset ages or birth dates")
        events = [
            (age, self.ids[code])
            for age, visit in zip(ages, self.binned(item).visits, strict=True)
            for code in visit
            if code in self.ids
        ]
        sex = next(
            ([event] for event in events if event[1] in SEXES.values()),
            [(0, SEXES[item.sex])] if item.sex in SEXES else [],
        )
        now, step = max(ages, default=0) if item.now is None else item.now, 365.25 * self.no_event_years
        quiet = [(age, NO_EVENT) for age in np.arange(1, now, step)] if step else []
        rest = [*(event for event in events if event[1] not in SEXES.values()), *quiet]
        rest.sort(key=lambda event: event[0])
        cut = max(0, len(sex) + len(rest) + 1 - self.network.config.block_size)
        days, ids = map(np.array, zip(*sex, *rest[cut:], (now, NO_EVENT), strict=True))
        units = np.where(ids > NO_EVENT, (ids > NO_EVENT).cumsum() - 1, NO_UNIT)
        lost = any(number != NO_EVENT for _, number in rest[:cut])
        tokens = [self.tokens[x] for x in ids if x > NO_EVENT]
        return Encoded({"tokens": ids, "days": days.astype(np.float32)}, units, tokens, lost)

    def forward(self, inputs: Mapping[str, Tensor], mask: Tensor, probe: Probe) -> Tensor:
        seen = mask[:, None, None] & mask.new_ones(mask.shape[1], mask.shape[1]).tril()
        ends = torch.arange(len(mask), device=mask.device), mask.sum(1) - 1
        bias = torch.where(seen, 0.0, -torch.inf)
        return self.network.forward(inputs, bias, probe, ends)[:, self.predicted]

    def along(self, tree: Tree) -> Tensor:
        unused, ends = torch.zeros(()), (torch.zeros_like(tree.last), tree.last)
        return self.network.forward(tree.inputs, unused, Probe(tree=tree), ends)[:, self.predicted]

    def untrained(self) -> "Delphi":
        return Delphi(DelphiNetwork(self.network.config), self.tokens, self.no_event_years)


def load_delphi(checkpoint: Path, tokens: Sequence[str], no_event_years: float) -> Delphi:
    try:
        saved = torch.load(checkpoint, map_location="cpu", weights_only=True)
    except Exception as error:  # a damaged pickle can raise nearly anything
        raise InputError(
            f"{checkpoint} is damaged or holds more than tensors and plain values, and attendb runs no code from a "
            "checkpoint. Save its `model` and `model_args` alone."
        ) from error
    try:
        known = {each.name for each in fields(DelphiConfig)}
        given = {name: value for name, value in saved["model_args"].items() if name in known}
        weights = {
            name.removeprefix("_orig_mod.").removeprefix("transformer."): x
            for name, x in saved["model"].items()
        }
        head = weights.pop("lm_head.weight", weights["wte.weight"])
        with torch.device("meta"):  # the file states the sizes, so nothing is allocated on its word
            network = DelphiNetwork(DelphiConfig(**given))
        wanted = {name: x.float() for name, x in weights.items() if not name.endswith(".attn.bias")}
        network.load_state_dict(wanted, assign=True)
    except (AttributeError, IndexError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"{checkpoint} is not in Delphi's layout, with `model` and `model_args` that fit: {str(error)[:300]}"
        ) from error
    if not torch.equal(head, weights["wte.weight"]):
        raise InputError(
            f'{checkpoint} has a head apart from its embeddings, unlike Delphi. Load it as kind = "python".'
        )
    if len(tokens) != network.config.vocab_size:
        raise InputError(
            f"{checkpoint} has {network.config.vocab_size:,} tokens, but `labels` names {len(tokens):,}. "
            "Use the labels.csv that it was trained with."
        )
    return Delphi(network, tokens, no_event_years)
