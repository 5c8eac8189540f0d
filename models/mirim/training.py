"""Training with class weights, weight averaging and early stopping, resumable at the epoch."""

import hashlib
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from attendb.errors import InputError, StudyError
from attendb.models.files import write_json
from attendb.models.mirim.config import MirimConfig
from attendb.models.mirim.document import Document
from attendb.models.mirim.inference import BATCH_TOKENS, evaluate
from attendb.models.mirim.modules import Runtime
from attendb.models.mirim.network import Example, Mirim, batches, save_mirim
from attendb.models.resume import save_progress, saved_progress


def class_weights(strata: Sequence[object], balance: float) -> Tensor:
    """A weight for each document, with a mean of 1."""
    counts = Counter(strata)
    weights = torch.tensor([float(counts[stratum]) for stratum in strata]) ** -balance
    return weights / weights.mean()


class Trainer:
    """A model, its optimiser, and the running average of its weights, which is what is scored and kept."""

    def __init__(self, model: Mirim, examples: Sequence[Example]) -> None:
        self.model, self.examples = model, examples
        documents = [example.document for example in examples]
        self.targets = [model.head.target(document) for document in documents]
        self.weights = class_weights([*map(model.head.stratum, documents)], model.config.class_balance)
        self.parameters = [parameter for parameter in model.parameters() if parameter.requires_grad]
        self.optimiser = torch.optim.Adam(self.parameters, lr=model.config.learning_rate, fused=True)
        self.average = [parameter.detach().clone() for parameter in self.parameters]
        self.steps = 0

    def _weighted_loss(self, batch: Sequence[Example], k: int) -> Tensor:
        model, indices = self.model, [example.index for example in batch]
        drive = model.drive(model.inputs(batch), [len(example) for example in batch])
        barred = None
        if model.config.module_dropout:
            barred = torch.rand(drive.probe.shape[:3], device=model.device) < model.config.module_dropout
        scores = model.scores(model.cell(drive, k, barred), drive.present)
        targets = nn.utils.rnn.pad_sequence([self.targets[index] for index in indices], batch_first=True)
        targets = nn.functional.pad(targets, (0, scores.shape[1] - targets.shape[1]))
        losses = model.head.loss(scores, targets.to(model.device), drive.present.T)
        return (losses * self.weights[indices].to(model.device)).sum()

    def step(self, batch: Sequence[Example], k: int) -> Tensor:
        """The gradient is summed over parts of the batch, so that one long document does not pad all the rest."""
        model, loss = self.model, torch.zeros((), device=self.model.device)
        self.optimiser.zero_grad()
        for part in batches(batch, BATCH_TOKENS):
            share = self._weighted_loss(part, k) / len(batch)
            share.backward()
            loss += share.detach()
        if nn.utils.clip_grad_norm_(self.parameters, 1.0).isfinite():
            self.optimiser.step()
            model.cell.restrain()
        with torch.no_grad():
            # This rate averages over about the last quarter of the steps so far, however many there are.
            torch._foreach_lerp_(self.average, [*self.parameters], 3 / (3 + self.steps))
        self.steps += 1
        return loss

    def epoch(self, k: int, random: np.random.Generator) -> float:
        """One pass, in batches of like length. Returns the mean loss."""
        size = self.model.config.batch_size
        noisy_lengths = [len(example) * random.uniform(1, 1.2) for example in self.examples]
        order = np.argsort(noisy_lengths)
        self.model.train()
        losses = [
            self.step([self.examples[index] for index in order[start : start + size]], k)
            for start in random.permutation(range(0, len(order), size))
        ]
        self.model.eval()
        return float(torch.stack(losses).mean())

    def swap_average(self) -> None:
        for index, parameter in enumerate(self.parameters):
            parameter.data, self.average[index] = self.average[index], parameter.data

    def state(self) -> dict[str, Any]:
        parts = {"model": self.model.state_dict(), "optimiser": self.optimiser.state_dict()}
        return parts | {"average": self.average, "steps": self.steps}

    def restore(self, state: dict[str, Any]) -> None:
        self.model.load_state_dict(state["model"])
        self.optimiser.load_state_dict(state["optimiser"])
        self.average = [tensor.to(self.model.device) for tensor in state["average"]]
        self.steps = state["steps"]


def active_in_training(config: MirimConfig, epoch: int) -> int:
    """k, or more during the warm-up: every module learns something before it has to compete."""
    warmup = min(config.warmup_epochs, config.epochs // 2)
    left = max(warmup - epoch, 0) / max(warmup, 1)
    return config.k + int(np.ceil(left * (len(config.modules) - config.k)))


def _finished(config: MirimConfig, log: Sequence[dict[str, Any]]) -> bool:
    scores = [row["dev_f1"] for row in log]
    # Until something is found, and during the warm-up, there is no peak to have passed.
    peak = max(int(np.argmax(scores)) + 1, config.warmup_epochs) if any(scores) else len(log)
    return len(log) >= config.epochs or len(log) - peak >= config.patience


def train_mirim(
    train: Sequence[Document],
    dev: Sequence[Document],
    config: MirimConfig,
    seed: int,
    folder: Path,
    runtime: Runtime,
) -> None:
    """Leave in `folder` the model of the epoch with the best dev F1, and epochs.json.

    An interrupted run of the same settings on the same documents goes on from its last whole epoch.
    """
    for name, documents in (("training", train), ("dev", dev)):
        if not any(document.tokens for document in documents):
            raise InputError(f"The {name} split holds no text. Give it a file, or a larger share.")
    identity = hashlib.sha256(repr((config, seed, list(train), list(dev))).encode()).hexdigest()
    unfinished = folder / "unfinished.pt"
    with torch.random.fork_rng(devices=[runtime.device] if runtime.device.type == "cuda" else []):
        torch.manual_seed(seed)
        model = Mirim.untrained(config, train, runtime)
        trainer = Trainer(model, model.examples(train))
        held_out = model.examples(dev)
        log: list[dict[str, Any]] = []
        if (saved := saved_progress(unfinished)).get("identity") == identity:
            trainer.restore(saved)
            log = saved["log"]
        while not _finished(config, log):
            # Each epoch has a seed of its own, so that a resumed run equals an unbroken one.
            started, random = time.perf_counter(), np.random.default_rng([seed % 2**63, len(log)])
            torch.manual_seed(int(random.integers(2**63)))
            k = active_in_training(config, len(log))
            if not np.isfinite(loss := trainer.epoch(k, random)):
                raise StudyError(f"Training diverged in epoch {len(log) + 1}. Lower learning_rate.")
            trainer.swap_average()
            scores, activity = evaluate(model, held_out)
            if all(scores["f1"] >= row["dev_f1"] for row in log):
                save_mirim(model, folder)
            trainer.swap_average()
            row = {"epoch": len(log) + 1, "k": k, "loss": loss, "dev_f1": scores["f1"], "activity": activity}
            log.append(row | {"seconds": time.perf_counter() - started})
            save_progress(unfinished, trainer.state() | {"identity": identity, "log": log})
            runtime.progress(f"training mi-RIM, k = {config.k}", len(log), config.epochs)
    write_json(folder / "epochs.json", log)
    unfinished.unlink()
