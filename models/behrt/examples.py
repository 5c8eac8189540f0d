"""What BEHRT learns from: each of a patient's visits from those before it, or an outcome's labels."""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from attendb.models.behrt.config import BehrtConfig
from attendb.models.behrt.reading import Reading, read
from attendb.models.behrt.vocabulary import SPECIALS, Vocabulary, numbered
from attendb.models.bins import Bins
from attendb.models.history import MIN_HISTORY, History

POOL = 32  # batches that are sorted by length together: little padding, and still well shuffled
KEPT_TOKENS = 5_000_000  # of examples that are kept from one epoch to the next: some 100 MB


class Example(NamedTuple):
    reading: Reading
    targets: Sequence[str]
    """The labels that come true."""


@dataclass(frozen=True)
class Epoch:
    size: int
    draw: Callable[[np.random.Generator], Iterator[Example]]
    """In a random order, and made as they are needed."""

    def batches(self, size: int, rng: np.random.Generator) -> Iterator[list[Example]]:
        examples = self.draw(rng)
        while pool := sorted(islice(examples, POOL * size), key=lambda example: len(example.reading.tokens)):
            for first in rng.permutation(range(0, len(pool), size)):
                yield pool[first : first + size]


@dataclass(frozen=True)
class TrainingSet:
    vocabulary: Vocabulary
    pretraining: Epoch
    train: Epoch
    dev: Epoch
    digest: str
    """Tells these examples from others."""


def next_visits(
    train: Sequence[History], dev: Sequence[History], bins: Bins, config: BehrtConfig
) -> TrainingSet:
    """The histories are binned already."""
    digest, shapes = hashlib.sha256(f"{bins.edges!r}{len(train)}".encode()), []
    for history in chain(train, dev):  # each is made anew when it is read, so read them as seldom as can be
        digest.update(repr(history).encode())
        shapes.append((len(history.visits), sum(map(len, history.visits))))
    n_visits, n_codes = np.array(shapes).T

    @lru_cache(KEPT_TOKENS // (20 + int(n_codes.mean())))
    def example(patient: int, end: int) -> Example:
        history = train[patient] if patient < len(train) else dev[patient - len(train)]
        targets = history.visits[end] if end < len(history.visits) else ()
        return Example(read(history.before(end), bins, config, False), targets)

    def epoch(first: int, count: int, whole: bool = False) -> Epoch:
        lengths = n_visits[first : first + count]
        # Short histories too: they show a code's effect with few others beside it, and the model is asked about them.
        counts = (lengths >= MIN_HISTORY) * 1 if whole else (lengths - 1).clip(0, config.visits_per_patient)

        def draw(rng: np.random.Generator) -> Iterator[Example]:
            patients = np.repeat(np.arange(count), counts)
            turns = np.arange(len(patients)) - (counts.cumsum() - counts)[patients]
            # Evenly spaced visits from a random start: all of them, if the patient has few.
            spaced = (turns + rng.random(count)[patients]) * (lengths - 1)[patients] / counts[patients]
            ends = lengths[patients] if whole else 1 + spaced.astype(np.int64)
            return (example(first + int(patients[x]), int(ends[x])) for x in rng.permutation(len(patients)))

        return Epoch(int(counts.sum()), draw)

    epochs = epoch(0, len(train), whole=True), epoch(0, len(train)), epoch(len(train), len(dev))
    return TrainingSet(Vocabulary.of(train, bins), *epochs, digest.hexdigest())


def outcomes(train: Sequence[Example], dev: Sequence[Example], bins: Bins, outcome: str) -> TrainingSet:
    def epoch(examples: Sequence[Example]) -> Epoch:
        return Epoch(len(examples), lambda rng: (examples[place] for place in rng.permutation(len(examples))))

    tokens = sorted({token for example in train for token in example.reading.tokens if token is not None})
    share = sum(bool(example.targets) for example in train) / len(train)
    vocabulary = Vocabulary(*numbered([*SPECIALS, "CLS F", "CLS M"], tokens), [outcome], [share], bins, True)
    digest = hashlib.sha256(f"{bins.edges!r}{len(train)}{outcome!r}".encode())
    for shown, targets in chain(train, dev):
        digest.update(repr((shown.tokens, shown.context.tolist(), shown.sex, targets)).encode())
    return TrainingSet(vocabulary, epoch(train), epoch(train), epoch(dev), digest.hexdigest())
