"""Predictions for a chunk of sequences, with the triplets and gradients of the selected ones."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Literal
from weakref import WeakKeyDictionary

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from attendb.errors import InputError
from attendb.models.attention.batches import Batch, Precision, in_batches
from attendb.models.attention.encoded import Encoded
from attendb.models.attention.lenses import Lens, between_units, membership, through_lenses
from attendb.models.attention.linear import Tape
from attendb.models.attention.model import AuditedModel
from attendb.models.attention.probe import Probe

NO_TARGET = -1
Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class CaptureSettings:
    top_k: int = 2
    threshold: float | None = None
    """If given, a target needs this probability, in place of a rank in the top k."""
    layer: int = -1
    related: Collection[int] | None = None
    """If given, each label in the top k must be one of these or one of the sequence's targets."""
    select: Literal["correct", "all", "errors"] = "correct"
    lenses: Collection[Lens] = ()
    batch_size: int | None = None
    """Sequences in a batch; by default, as many as make a good number of tokens for the device."""
    precision: Precision = "float32"
    seed: int = 0
    """Draws the weights of the `untrained` lens."""


@dataclass(frozen=True)
class Predictions:
    """One entry per sequence. One without targets has NO_TARGET, probability 0 and a rank past the last."""

    target: NDArray[np.int64]
    """The best-ranked of its targets, as an index into the model's labels."""
    rank: NDArray[np.int64]
    """From 1. Ties go by the order of the labels."""
    probability: NDArray[np.float32]
    in_top_k: NDArray[np.bool_]
    correct: NDArray[np.bool_]
    """In the top k, and past the `related` filter."""
    audited: NDArray[np.bool_]
    """Taken by `select`. One without a target has nothing to explain."""


@dataclass(frozen=True)
class Occurrences:
    """One entry per unit of an audited sequence, in order of sequence and position."""

    sequence: NDArray[np.int32]
    position: NDArray[np.int32]
    token: list[str]
    gradient: NDArray[np.float32]


@dataclass(frozen=True)
class Triplets:
    """One entry per ordered pair of a sequence's units, in order of source and target."""

    source: NDArray[np.int32]
    """An index into the columns of `Occurrences`, as is `target`."""
    target: NDArray[np.int32]
    weight: NDArray[np.float32]
    lenses: dict[str, NDArray[np.float32]]
    """Empty where no sequence is audited."""


@dataclass(frozen=True)
class Captured:
    sequences: Predictions
    units: Occurrences
    triplets: Triplets
    logits: NDArray[np.float32]


def capture(
    model: AuditedModel,
    sequences: Sequence[Encoded],
    targets: Sequence[Sequence[int]],
    settings: CaptureSettings,
    stored: Mapping[int, NDArray[np.float32]] | None = None,
) -> Captured:
    """Audit a chunk of up to some thousands of sequences. `targets` holds each one's label indices.

    Where a sequence has `stored` logits they decide whether it is selected, and if not it is never run.
    """
    layer = model.layer_index(settings.layer)
    twin = _untrained(model, settings.seed) if "untrained" in settings.lenses else None
    kinds = (np.int64, np.int64, np.float32, np.bool_, np.bool_, np.bool_)
    columns: list[NDArray[Any]] = [np.zeros(len(sequences), kind) for kind in kinds]
    readings: dict[int, Columns] = {}
    all_logits, stored = np.zeros((len(sequences), len(model.labels)), np.float32), stored or {}

    def select(rows: list[int], logits: NDArray[np.float32]) -> None:
        all_logits[rows] = logits
        judged = judge(model, torch.from_numpy(logits), [targets[row] for row in rows], settings)
        for column, values in zip(columns, judged, strict=True):
            column[rows] = values.numpy()

    if stored:
        select(list(stored), np.stack(list(stored.values())))
    to_run = [row for row in range(len(sequences)) if row not in stored or columns[-1][row]]

    def work(places: list[int], batch: Batch) -> None:
        rows, tape = [to_run[place] for place in places], Tape(batch.mask.shape)
        with tape.running():
            logits = batch.logits(model, Probe(), settings.precision).cpu().numpy()
        if new := [place for place, row in enumerate(rows) if row not in stored]:
            select([rows[place] for place in new], logits[new])
        target, audited = (torch.from_numpy(columns[n][rows]).to(model.device) for n in (0, -1))
        chosen = (audited & (batch.units >= 0).any(1)).nonzero()[:, 0]
        if not len(chosen):
            return
        batch = batch.select(chosen)
        with tape.running(chosen):
            squares, matrices = _explain(model, batch, target[chosen], layer, settings)
        if twin is not None:
            probe = Probe([layer])
            batch.logits(twin, probe, settings.precision)
            matrices["untrained"] = probe.weights[layer].float().mean(1)
        members = membership(batch.units)
        gradients = (members @ squares[..., None])[..., 0].sqrt().cpu().numpy()
        weights = between_units(torch.stack(list(matrices.values())), members).cpu().numpy()
        if not (np.isfinite(gradients).all() and np.isfinite(weights).all()):
            raise InputError(f"{type(model).__name__} gave NaN or infinite attention or gradients")
        for index, row in enumerate(rows[i] for i in chosen.tolist()):
            size = len(sequences[row].tokens)
            source, attended = unit_pairs(size, model.causal)
            readings[row] = {"gradient": gradients[index, :size], "source": source, "target": attended}
            readings[row].update(zip(matrices, weights[:, index, source, attended], strict=True))

    in_batches(model, [sequences[row] for row in to_run], settings.batch_size, work)
    return Captured(Predictions(*columns), *_flatten(sequences, readings), all_logits)


def judge(
    model: AuditedModel, logits: Tensor, targets: list[Sequence[int]], settings: CaptureSettings
) -> tuple[Tensor, ...]:
    """The columns of `Predictions` for one batch."""
    labels = torch.arange(logits.shape[1])
    wanted = torch.zeros_like(logits, dtype=torch.bool)
    wanted[[row for row, own in enumerate(targets) for _ in own], [t for own in targets for t in own]] = True
    best, target = logits.masked_fill(~wanted, -torch.inf).max(1, keepdim=True)
    rank = 1 + ((logits > best) | ((logits == best) & (labels < target))).sum(1)
    known = wanted.any(1)
    probability = model.probabilities(logits).gather(1, target)[:, 0] * known
    named = (
        rank <= settings.top_k if settings.threshold is None else probability.double() >= settings.threshold
    )
    correct = in_top_k = known & named
    if settings.related is not None:
        wanted[:, list(settings.related)] = True
        top = logits.argsort(dim=1, descending=True, stable=True)[:, : settings.top_k]
        correct = in_top_k & wanted.gather(1, top).all(1)
    audited = {"correct": correct, "all": known, "errors": known & ~correct}[settings.select]
    return target[:, 0].where(known, NO_TARGET), rank, probability, in_top_k, correct, audited


def _explain(
    model: AuditedModel, batch: Batch, target: Tensor, layer: int, settings: CaptureSettings
) -> tuple[Tensor, dict[str, Tensor]]:
    """Each position's squared gradient norm, and the named matrices between positions."""
    layers = range(model.n_layers) if set(settings.lenses) - {"untrained"} else [layer]
    probe = Probe(layers, differentiates_attention="attention x gradient" in settings.lenses)
    with torch.enable_grad(), _without_cudnn(model):
        # Sequences do not see each other, so the gradient of the sum is each one's own.
        total = batch.logits(model, probe, settings.precision).gather(1, target[:, None]).sum()
    name = type(model).__name__
    attention = probe.weights if probe.differentiates_attention else {}
    unmarked = InputError(
        f"{name} must pass its embeddings, [batch, position, width], through probe.embeddings, "
        "and compute its logits from the result"
    )
    if probe.embedded is None or probe.embedded.shape[:-1] != batch.mask.shape or not total.requires_grad:
        raise unmarked
    inputs = [probe.embedded, *attention.values()]
    found = torch.autograd.grad(total, [x for x in inputs if x.requires_grad], allow_unused=True)
    if found[0] is None:
        raise unmarked
    if sum(gradient is not None for gradient in found) < len(inputs):
        raise InputError(
            f"{name} reports copies of its attention weights, which have no gradient; "
            'use probe.softmax in the model, or leave out the lens "attention x gradient"'
        )
    weights = {number: heads.detach().float() for number, heads in probe.weights.items()}
    lenses = through_lenses(settings.lenses, weights, dict(zip(attention, found[1:], strict=True)))
    return found[0].float().square().sum(-1), {"weight": weights[layer].mean(1), **dict(lenses)}


def _without_cudnn(model: AuditedModel) -> AbstractContextManager[object]:
    """cuDNN differentiates a recurrent layer only in training mode, which would turn on its dropout."""
    recurrent = model.device.type == "cuda" and any(isinstance(x, torch.nn.RNNBase) for x in model.modules())
    return torch.backends.cudnn.flags(enabled=False) if recurrent else nullcontext()


def unit_pairs(size: int, causal: bool) -> tuple[NDArray[np.intp], ...]:
    """The sources and targets of the pairs that get a row in a sequence of `size` units."""
    return np.tril_indices(size) if causal else np.divmod(np.arange(size**2), size)


def _flatten(sequences: Sequence[Encoded], readings: dict[int, Columns]) -> tuple[Occurrences, Triplets]:
    """Join what each audited sequence showed. A column that is not named here is that of a lens."""
    parts, tokens = defaultdict[str, list[NDArray[Any]]](list), list[str]()
    for row, own in sorted(readings.items()):
        own |= {end: own[end] + len(tokens) for end in ("source", "target")}
        own |= {"sequence": np.full(len(own["gradient"]), row), "position": sequences[row].positions}
        tokens += sequences[row].tokens
        for name, values in own.items():
            parts[name].append(values)

    def joined(name: str, kind: type[np.generic] = np.int32) -> NDArray[Any]:
        return np.concatenate([np.empty(0, kind), *parts.pop(name, ())], dtype=kind)

    units = Occurrences(joined("sequence"), joined("position"), tokens, joined("gradient", np.float32))
    pairs = joined("source"), joined("target"), joined("weight", np.float32)
    return units, Triplets(*pairs, {lens: joined(lens, np.float32) for lens in list(parts)})


_TWINS: WeakKeyDictionary[AuditedModel, dict[int, AuditedModel]] = WeakKeyDictionary()


def _untrained(model: AuditedModel, seed: int) -> AuditedModel:
    """Kept between chunks, and drawn on the CPU so that the device does not change it."""
    twins = _TWINS.setdefault(model, {})
    if seed not in twins:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            twins[seed] = model.untrained().eval()
    return twins[seed].to(model.device)
