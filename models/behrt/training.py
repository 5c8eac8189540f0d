"""Training BEHRT. Each epoch is seeded on its own and saved, so a resumed run equals an unbroken one."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attendb.errors import InputError, StudyError
from attendb.models.behrt.checkpoint import WEIGHTS, assemble, save_behrt
from attendb.models.behrt.config import BehrtConfig
from attendb.models.behrt.inference import Behrt
from attendb.models.behrt.network import BehrtNetwork
from attendb.models.behrt.objectives import Counts, MaskedCodes, NextVisit, Objective, Outcome
from attendb.models.behrt.vocabulary import Vocabulary
from attendb.models.bins import Bins
from attendb.models.device import pick_device
from attendb.models.files import read_json, write_json
from attendb.models.history import MIN_HISTORY, History
from attendb.models.progress import Progress, silent
from attendb.models.resume import save_progress, saved_progress

LOG, RESUME = "training.json", "resume.pt"
WARM_UP = 0.1  # share of each phase over which the learning rate rises; it then falls to zero


@dataclass
class _State:
    """All that is carried from one epoch to the next."""

    fingerprint: str
    epochs: list[dict[str, Any]] = field(default_factory=list)
    weights: dict[str, Tensor] = field(default_factory=dict)
    optimizer: dict[str, Any] = field(default_factory=dict)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    best_score: float = -math.inf


def train_behrt(
    train: Sequence[History],
    dev: Sequence[History],
    config: BehrtConfig,
    *,
    seed: int,
    folder: Path,
    device: str = "auto",
    progress: Progress = silent,
    bins: Bins | None = None,
    outcome: str | None = None,
) -> None:
    """Leave in `folder` the epoch that does best on `dev`, or the last where `dev` has nothing to score.

    The histories are spelled with `bins` already. For an `outcome` they are `Labelled`.
    """
    visits = np.array([len(history.visits) for history in train], dtype=np.int64)
    if not (outcome or (visits > MIN_HISTORY).any()):
        raise InputError(
            f"none of the {len(train)} training patients has the {MIN_HISTORY + 1} visits that next-visit "
            "training needs; load longer histories, or give the train split a larger share"
        )
    if is_trained(folder, train, dev, config, seed, bins, outcome):
        return
    (folder / LOG).unlink(missing_ok=True)
    state, saved = (
        _State(_fingerprint(train, dev, config, seed, bins, outcome)),
        saved_progress(folder / RESUME),
    )
    if saved.get("fingerprint") == state.fingerprint and saved.keys() == vars(state).keys():
        state = _State(**saved)

    vocabulary, where = Vocabulary.of(train, bins, outcome), pick_device(device)
    with torch.random.fork_rng(devices=[where] if where.type == "cuda" else []):
        torch.manual_seed(seed)
        network = BehrtNetwork(config, vocabulary)
        if not config.pretrain_epochs:
            network.spread_out()
        # The head starts at the frequency baseline, and has only to learn what a history adds to it.
        network.classifier.bias.data = torch.tensor(vocabulary.frequencies).logit(eps=1e-5)
        masked = MaskedCodes(network, config, vocabulary)
        following = (Outcome if outcome else NextVisit)(network, config, vocabulary)
        tasks = torch.nn.ModuleList([masked, following]).to(where)
        if state.weights:
            tasks.load_state_dict(state.weights)
        plan = [
            (objective, epoch, epochs)
            for objective, epochs in ((masked, config.pretrain_epochs), (following, config.epochs))
            for epoch in range(epochs)
        ]
        for number, (objective, epoch, epochs) in list(enumerate(plan))[len(state.epochs) :]:
            optimizer = torch.optim.AdamW(
                objective.parameters(), weight_decay=config.weight_decay, fused=True
            )
            if epoch:
                optimizer.load_state_dict(state.optimizer)
            rng = np.random.default_rng([seed % 2**64, number])
            loss = _run_epoch(objective, optimizer, train, visits, rng, epoch, epochs, progress)
            score = None
            if objective is following:
                weights = {name: x.to("cpu", copy=True) for name, x in network.state_dict().items()}
                model = Behrt(assemble(weights, config, vocabulary), config, vocabulary).to(where)
                score = following.score(model, dev)
                if score is None or score >= state.best_score:
                    state.best_weights, state.best_score = weights, -math.inf if score is None else score
            scored = {"loss": loss, f"dev_{following.metric}": score}
            state.epochs.append({"phase": objective.name, "epoch": epoch + 1, **scored})
            state.weights, state.optimizer = tasks.state_dict(), optimizer.state_dict()
            save_progress(folder / RESUME, vars(state))

    save_behrt(folder, state.best_weights, config, vocabulary)
    write_json(folder / LOG, {"fingerprint": state.fingerprint, "epochs": state.epochs})
    (folder / RESUME).unlink()


def _run_epoch(
    objective: Objective,
    optimizer: torch.optim.Optimizer,
    train: Sequence[History],
    visits: Counts,
    rng: np.random.Generator,
    epoch: int,
    epochs: int,
    progress: Progress,
) -> float:
    """One pass over the patients; returns the mean loss."""
    config, parameters = objective.config, list(objective.parameters())
    torch.manual_seed(int(rng.integers(2**63)))
    patients, ends = objective.draw(visits, rng)
    steps = math.ceil(len(patients) / config.batch_size)
    total = 0.0
    for step, batch in enumerate(objective.batches(train, patients, ends, rng), epoch * steps):
        elapsed = (step + 0.5) / (epochs * steps)
        rate = config.learning_rate * min(elapsed / WARM_UP, (1 - elapsed) / (1 - WARM_UP))
        optimizer.param_groups[0]["lr"] = rate
        optimizer.zero_grad()
        loss = objective(batch)
        loss.backward()
        torch.nn.utils.clip_grad_norm_(parameters, 1.0, foreach=True)
        optimizer.step()
        total += loss.item()
        if not math.isfinite(total):
            raise StudyError(f"{objective.name} diverged in epoch {epoch + 1}; lower learning_rate")
        progress(objective.name, step + 1, epochs * steps)
    return total / max(steps, 1)


def _fingerprint(
    train: Sequence[History],
    dev: Sequence[History],
    config: BehrtConfig,
    seed: int,
    bins: Bins | None,
    outcome: str | None,
) -> str:
    """Tells this training from another that left its files in the same folder."""
    further = filter(None, [bins and bins.edges, outcome])
    digest = hashlib.sha256(repr((config, seed, len(train), *further)).encode())
    for history in chain(train, dev):
        digest.update(repr(history).encode())
    return digest.hexdigest()


def is_trained(
    folder: Path,
    train: Sequence[History],
    dev: Sequence[History],
    config: BehrtConfig,
    seed: int,
    bins: Bins | None = None,
    outcome: str | None = None,
) -> bool:
    """Whether `folder` holds the end of just this training."""
    logged = read_json(folder / LOG, {}).get("fingerprint")
    whole = (folder / WEIGHTS).exists() and bool(logged)
    return whole and logged == _fingerprint(train, dev, config, seed, bins, outcome)
