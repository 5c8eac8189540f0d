"""Small attention models and cohorts for tests."""

import random

import numpy as np
import torch

from attendb.models.behrt.config import BehrtConfig
from attendb.models.behrt.network import Behrt, assemble
from attendb.models.behrt.vocabulary import Vocabulary
from attendb.models.history import History

TINY = BehrtConfig(width=16, layers=3, heads=2, feed_forward=24, max_tokens=24, dropout=0.3)
ALL_LENSES = ("layers", "heads", "rollout", "attention x gradient")


def planted_histories(count, seed=0, clusters=8):
    """Each visit is 2 or 3 codes from one of the patient's two clusters."""
    rng = random.Random(seed)
    histories = []
    for _ in range(count):
        own = rng.sample(range(clusters), 2)
        episodes = [rng.choice(own) for _ in range(rng.randint(4, 9))]
        visits = [
            [f"C{cluster}{code}" for code in rng.sample(range(4), rng.randint(2, 3))] for cluster in episodes
        ]
        histories.append(History(visits, sorted(rng.sample(range(7000, 30000), len(visits)))))
    return histories


def sharpen(model, spread=0.3):
    """Fresh weights give nearly uniform attention and zero biases, which would hide mistakes."""
    with torch.no_grad():
        for parameter in model.parameters():
            parameter.add_(spread * torch.randn_like(parameter))
    return model


def random_behrt(histories, config=TINY, spread=0.3):
    """(the network as it is trained, a frozen copy as it is loaded)."""
    torch.manual_seed(0)
    vocabulary = Vocabulary.of(histories)
    network = sharpen(Behrt(config, vocabulary), spread).eval()
    return network, assemble(network.state_dict(), config, vocabulary)


def pieces_of(encoded):
    return [np.flatnonzero(encoded.units == unit).tolist() for unit in range(len(encoded.tokens))]


def rows_of(captured, sequence, lens=None):
    """({position: gradient}, {(source position, target position): weight}) of one sequence."""
    units, triplets = captured.units, captured.triplets
    own = units.sequence == sequence
    gradients = dict(zip(units.position[own].tolist(), units.gradient[own].tolist(), strict=True))
    own = own[triplets.source]
    pairs = zip(
        *(units.position[end[own]].tolist() for end in (triplets.source, triplets.target)), strict=True
    )
    weights = triplets.lenses[lens] if lens else triplets.weight
    return gradients, dict(zip(pairs, weights[own].tolist(), strict=True))


def visits_table(histories):
    """The text of a visits.csv, in which patient `p7` has the history at index 7."""
    lines = [
        f"p{patient},{age},{code}"
        for patient, history in enumerate(histories)
        for codes, age in zip(history.visits, history.ages, strict=True)
        for code in codes
    ]
    return "\n".join(["patient_id,age_days,code", *lines, ""])
