"""From a history to BEHRT's input: `CLS v1 SEP v2 SEP …`, with an age and a visit number per token."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from attendb.models.attention.encoded import NO_UNIT, Encoded
from attendb.models.behrt.config import BehrtConfig
from attendb.models.history import MIN_HISTORY, History

SPECIALS = ("PAD", "UNK", "CLS", "SEP", "MASK")
UNKNOWN_AGE, FIRST_AGE = 1, 2  # row 0 of the age table is padding
DAYS_PER_MONTH = 365.25 / 12


def age_rows(config: BehrtConfig) -> int:
    return FIRST_AGE + -(-12 * config.max_age_years // config.age_step_months)


@dataclass(frozen=True)
class Vocabulary:
    specials: Mapping[str, int]
    """Apart from the codes, so that a code spelled "SEP" is only a code."""
    codes: Mapping[str, int]
    labels: Sequence[str]
    frequencies: Sequence[float] | None = None
    """For each label, the share of the training patients' next visits that hold it."""

    @classmethod
    def of(cls, histories: Sequence[History]) -> "Vocabulary":
        labels = sorted({code for history in histories for visit in history.visits for code in visit})
        specials = {name: number for number, name in enumerate(SPECIALS)}
        codes = {code: number for number, code in enumerate(labels, len(SPECIALS))}
        return cls(specials, codes, labels, next_visit_frequencies(histories, labels))

    def __len__(self) -> int:
        return len(self.specials) + len(self.codes)

    def encode(self, history: History, config: BehrtConfig) -> Encoded:
        """The newest tokens that fit. CLS belongs to the first visit kept, and SEP to the one it closes."""
        unknown, separator = self.specials["UNK"], self.specials["SEP"]
        room = config.max_tokens - 1
        kept: list[tuple[Sequence[str], int]] = []
        for codes, days in zip(reversed(history.visits), reversed(history.ages), strict=True):
            if room < 2:
                break
            kept.append((codes[-(room - 1) :], _age_id(days, config)))
            room -= len(codes) + 1
        kept.reverse()

        ids, units, tokens = [self.specials["CLS"]], [NO_UNIT], list[str]()
        ages, visits = [kept[0][1] if kept else UNKNOWN_AGE], [0]
        for visit, (codes, age) in enumerate(kept):
            for code in codes:
                ids.append(self.codes.get(code, unknown))
                units.append(NO_UNIT if ids[-1] == unknown else len(tokens))
                if ids[-1] != unknown:
                    tokens.append(code)
            ids.append(separator)
            units.append(NO_UNIT)
            ages += [age] * (len(codes) + 1)
            visits += [visit] * (len(codes) + 1)
        table = np.array([ids, ages, visits, units], dtype=np.int64)
        truncated = room < 0 or len(kept) < len(history.visits)
        return Encoded({"code": table[0], "age": table[1], "visit": table[2]}, table[3], tokens, truncated)


def _age_id(days: int | None, config: BehrtConfig) -> int:
    if days is None:
        return UNKNOWN_AGE
    months = min(max(int(days / DAYS_PER_MONTH), 0), 12 * config.max_age_years - 1)
    return FIRST_AGE + months // config.age_step_months


def next_visit_frequencies(histories: Iterable[History], labels: Sequence[str]) -> list[float]:
    """How often each label is in a visit that can be predicted; each patient counts once."""
    totals, patients = dict.fromkeys(labels, 0.0), 0
    for history in histories:
        later = history.visits[MIN_HISTORY:]
        patients += bool(later)
        for visit in later:
            for code in totals.keys() & visit:
                totals[code] += 1 / len(later)
    return [total / max(patients, 1) for total in totals.values()]
