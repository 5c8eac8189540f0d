"""Training BEHRT. Each epoch is seeded on its own and saved, so a resumed run equals an unbroken one."""

import hashlib
import math
from copy import deepcopy
from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from attendb.errors import StudyError
from attendb.models.behrt.checkpoint import WEIGHTS, save_behrt
from attendb.models.behrt.config import BehrtConfig
from attendb.models.behrt.examples import Epoch, TrainingSet
from attendb.models.behrt.network import Behrt, assemble
from attendb.models.behrt.objectives import MaskedCodes, Prediction
from attendb.models.behrt.sharing import share_weights
from attendb.models.device import pick_device
from attendb.models.files import read_json, write_json
from attendb.models.progress import Progress, silent
from attendb.models.resume import save_progress, saved_progress

LOG, RESUME = "training.json", "resume.pt"
BUDGET, FEWEST_EPOCHS, MOST_EPOCHS = 1_000_000, 2, 60
"""Unless `epochs` is set, fine-tuning may see this many examples, within these numbers of epochs."""
PATIENT_EPOCHS, PATIENT_STEPS = 3, 300
"""It ends sooner, once both have passed without a better loss on dev."""
EPOCHS_WITHOUT_DEV = 8
WARM_UP = 50  # the steps over which the learning rate rises, or a tenth of the phase if that is less
AVERAGED = 100  # about this many steps' weights are averaged, which takes the place of a falling rate


@dataclass
class _State:
    """All that is carried from one epoch to the next."""

    fingerprint: str
    epochs: list[dict[str, Any]] = field(default_factory=list)
    modules: dict[str, Tensor] = field(default_factory=dict)
    optimizer: dict[str, Any] = field(default_factory=dict)
    best_weights: dict[str, Tensor] = field(default_factory=dict)
    best_score: float = -math.inf
    epochs_since_best: int = 0


def train_behrt(
    data: TrainingSet,
    config: BehrtConfig,
    *,
    seed: int,
    folder: Path,
    device: str = "auto",
    progress: Progress = silent,
) -> None:
    """Leave in `folder` the epoch that does best on dev, or the last if there is no dev."""
    if is_trained(folder, data, config, seed):
        return
    (folder / LOG).unlink(missing_ok=True)
    state, saved = _State(_fingerprint(data, config, seed)), saved_progress(folder / RESUME)
    if saved.get("fingerprint") == state.fingerprint and saved.keys() == vars(state).keys():
        state = _State(**saved)
    vocabulary, where = data.vocabulary, pick_device(device)
    most = MOST_EPOCHS if data.dev.size else EPOCHS_WITHOUT_DEV
    epochs = config.epochs or min(max(BUDGET // data.train.size, FEWEST_EPOCHS), most)
    patience = max(PATIENT_EPOCHS, PATIENT_STEPS / math.ceil(data.train.size / config.batch_size))

    with torch.random.fork_rng(devices=[where] if where.type == "cuda" else []):
        torch.manual_seed(seed)
        network = Behrt(config, vocabulary)
        names = list(network.state_dict())
        if config.compact:
            share_weights(network)
        # The head starts at the frequency baseline, and has only to learn what a history adds to it.
        network.classifier.bias.data = torch.tensor(vocabulary.frequencies).logit(eps=1e-5)
        masked, predicting = MaskedCodes(network), Prediction(network)
        average = Prediction(deepcopy(network)).eval()
        everything = torch.nn.ModuleList([masked, average]).to(where)
        if state.modules:
            everything.load_state_dict(state.modules)
        phases: list[tuple[MaskedCodes | Prediction, Epoch, int]]
        phases = [(masked, data.pretraining, config.pretrain_epochs), (predicting, data.train, epochs)]
        plan = [(*phase, epoch) for phase in phases for epoch in range(phase[2])]
        for number, (objective, examples, planned, epoch) in list(enumerate(plan))[len(state.epochs) :]:
            if state.epochs_since_best >= patience:
                break
            parameters = list(objective.parameters())
            optimizer = torch.optim.AdamW(parameters, weight_decay=config.weight_decay, fused=True)
            if epoch:
                optimizer.load_state_dict(state.optimizer)
            rng = np.random.default_rng([seed % 2**64, number])
            torch.manual_seed(int(rng.integers(2**63)))
            steps, total = math.ceil(examples.size / config.batch_size), 0.0
            for step, batch in enumerate(examples.batches(config.batch_size, rng), epoch * steps + 1):
                if not (loss := objective(batch)).isfinite():
                    raise StudyError(f"{objective.name} diverged; lower learning_rate")
                warmth = min(1, step / min(WARM_UP, planned * steps / 10))
                _step(optimizer, loss, config.learning_rate * warmth)
                for mean, weights in zip(average.parameters(), network.parameters(), strict=True):
                    mean.data.lerp_(weights.data, max(1 / AVERAGED, 8 / (step + 7)))
                total += loss.item()
                progress(objective.name, step, planned * steps)
            scores = average.scores(data.dev) if objective is predicting else {}
            state.epochs_since_best += bool(scores)
            if scores.get("dev_log_likelihood", math.inf) > state.best_score or not state.best_weights:
                state.best_weights = {x: attrgetter(x)(average.network).detach().cpu().clone() for x in names}
                state.best_score, state.epochs_since_best = scores.get("dev_log_likelihood", -math.inf), 0
            logged = {"phase": objective.name, "epoch": epoch + 1, "loss": total / max(steps, 1)}
            state.epochs.append(logged | scores)
            state.modules, state.optimizer = everything.state_dict(), optimizer.state_dict()
            save_progress(folder / RESUME, vars(state))

    best = assemble(state.best_weights, config, vocabulary).to(where)
    if vocabulary.of_outcome and data.dev.size:
        Prediction(best).calibrate(data.dev)
    save_behrt(folder, best)
    log = {"epochs": state.epochs, "cut_short": data.dev.size > 0 and state.epochs_since_best == 0}
    write_json(folder / LOG, {"fingerprint": state.fingerprint, **log})
    (folder / RESUME).unlink()


def _step(optimizer: torch.optim.Optimizer, loss: Tensor, rate: float) -> None:
    optimizer.param_groups[0]["lr"] = rate
    optimizer.zero_grad()
    loss.backward()
    torch.nn.utils.clip_grad_norm_(optimizer.param_groups[0]["params"], 1.0, foreach=True)
    optimizer.step()


def _fingerprint(data: TrainingSet, config: BehrtConfig, seed: int) -> str:
    """Tells this training from another that left its files in the same folder."""
    return hashlib.sha256(repr((config, seed, data.digest)).encode()).hexdigest()


def is_trained(folder: Path, data: TrainingSet, config: BehrtConfig, seed: int) -> bool:
    """Whether `folder` holds the end of just this training."""
    logged: object = read_json(folder / LOG, {}).get("fingerprint")
    return (folder / WEIGHTS).exists() and logged == _fingerprint(data, config, seed)
