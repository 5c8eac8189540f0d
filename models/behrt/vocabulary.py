"""The tokens that a BEHRT knows, and what it predicts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from attendb.models.attention.encoded import NO_UNIT, Encoded
from attendb.models.behrt.config import BehrtConfig
from attendb.models.behrt.reading import CONTEXT, Reading, read
from attendb.models.bins import Bins
from attendb.models.history import MIN_HISTORY, History

SPECIALS = ("PAD", "UNK", "CLS", "SEP", "MASK")


@dataclass(frozen=True)
class Vocabulary:
    specials: Mapping[str, int]
    """Apart from the codes, so that a code spelled "SEP" is only a code."""
    codes: Mapping[str, int]
    labels: Sequence[str]
    frequencies: Sequence[float] | None = None
    """For each label, the share of the training patients' next visits that hold it, or of their labels."""
    bins: Bins = field(default_factory=Bins)
    of_outcome: bool = False
    """Whether CLS tells the sex, and the age at the prediction time."""

    @classmethod
    def of(cls, histories: Iterable[History], bins: Bins | None = None) -> "Vocabulary":
        """For next visits. The `histories` are binned already."""
        shares = next_visit_frequencies(histories)
        tokens = sorted(shares)
        return cls(*numbered(SPECIALS, tokens), tokens, [shares[x] for x in tokens], bins or Bins())

    def __len__(self) -> int:
        return len(self.specials) + len(self.codes)

    def encode(self, history: History, config: BehrtConfig) -> Encoded:
        return self.number(read(history, self.bins, config, self.of_outcome))

    def number(self, reading: Reading) -> Encoded:
        specials, codes = self.specials, self.codes
        ids, units, tokens = [specials.get(f"CLS {reading.sex}", specials["CLS"])], [NO_UNIT], list[str]()
        for token in reading.tokens:
            if token is not None and token in codes:
                ids.append(codes[token])
                units.append(len(tokens))
                tokens.append(token)
            else:
                ids.append(specials["SEP" if token is None else "UNK"])
                units.append(NO_UNIT)
        inputs = dict(zip(CONTEXT, reading.context.astype(np.int64), strict=False), code=np.array(ids))
        return Encoded(inputs, np.array(units), tokens, reading.truncated)


def numbered(specials: Sequence[str], tokens: Iterable[str]) -> tuple[dict[str, int], dict[str, int]]:
    return {x: n for n, x in enumerate(specials)}, {x: n for n, x in enumerate(tokens, len(specials))}


def next_visit_frequencies(histories: Iterable[History]) -> dict[str, float]:
    """How often each of their codes is in a visit that can be predicted; each patient counts once."""
    totals, patients = defaultdict[str, float](float), 0
    for history in histories:
        later = len(history.visits[MIN_HISTORY:])
        patients += bool(later)
        for number, visit in enumerate(history.visits):
            for code in set(visit):
                totals[code] += 0 if number < MIN_HISTORY else 1 / later
    return {code: total / max(patients, 1) for code, total in totals.items()}
