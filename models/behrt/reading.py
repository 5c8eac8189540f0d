"""How BEHRT reads a history: in the paper's form, or in the compact form of the `small` preset."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from attendb.models.behrt.config import BehrtConfig
from attendb.models.bins import Bins
from attendb.models.history import History

UNKNOWN_AGE, FIRST_AGE = 1, 2  # row 0 of the age table is padding
DAYS_PER_MONTH = 365.25 / 12
CONTEXT = ("age", "visit", "superseded", "count")
"""The rows of a reading's context. The paper's form has the first two."""
WAITS = 21
"""In the compact form, `visit` is the time since the event, in doublings of an hour. The last is 120 years."""


class Reading(NamedTuple):
    """What the model is shown, before a vocabulary numbers it."""

    tokens: Sequence[str | None]
    """Those after CLS. None is a SEP."""
    context: NDArray[np.int32]
    """[CONTEXT, position], with CLS first."""
    sex: str | None
    truncated: bool


def age_rows(config: BehrtConfig) -> int:
    return FIRST_AGE + -(-12 * config.max_age_years // config.age_step_months)


def read(history: History, bins: Bins, config: BehrtConfig, of_outcome: bool) -> Reading:
    return (_compact if config.compact else _sequence)(bins.binned(history), bins, config, of_outcome)


def _sequence(history: History, _: Bins, config: BehrtConfig, of_outcome: bool) -> Reading:
    """`CLS v1 SEP v2 SEP …`, as far back as fits. CLS has the first kept age, or that of an outcome's label."""
    kept, room = list[tuple[Sequence[str], int]](), config.max_tokens - 1
    for codes, days in zip(reversed(history.visits), reversed(history.ages), strict=True):
        if room < 2:
            break
        kept.append((codes[1 - room :], _age_id(days, config)))
        room -= len(kept[-1][0]) + 1
    tokens, ages, visits = list[str | None](), [kept[-1][1] if kept else UNKNOWN_AGE], [0]
    if of_outcome and history.now is not None and (not kept or ages[0] != UNKNOWN_AGE):
        ages[0] = _age_id(history.now, config)
    for visit, (codes, age) in enumerate(reversed(kept)):
        tokens += [*codes, None]
        ages += [age] * (len(codes) + 1)
        visits += [visit] * (len(codes) + 1)
    truncated = len(tokens) < len(history.visits) + sum(map(len, history.visits))
    return Reading(tokens, np.array([ages, visits], np.int32), history.sex, truncated)


def _compact(history: History, bins: Bins, config: BehrtConfig, of_outcome: bool) -> Reading:
    """CLS, then each distinct token where it last came: with the age then, the time since, and how often it came.

    A lab's bin is superseded if a later result of that lab lies in another. CLS has the age at the time of asking.
    """
    codes = list(chain.from_iterable(history.visits))
    ages = [_age_id(days, config) for days in history.ages]
    visit_of = [visit for visit, own in enumerate(history.visits) for _ in own]
    last = sorted({code: place for place, code in enumerate(codes)}.values())
    kept, counts = last[1 - config.max_tokens :], Counter(codes)
    tokens = [codes[place] for place in kept]
    newest = {bins.code_of.get(token, token): token for token in tokens}
    # Training on next visits knows the visits' ages, and no finer times.
    finer = history.times if of_outcome else None
    days = list(chain.from_iterable(finer)) if finer else [history.ages[visit] for visit in visit_of]
    now = history.now if history.now is not None else max((x for x in days if x is not None), default=None)
    asked_at = _age_id(now, config) if not ages or ages[-1] != UNKNOWN_AGE else UNKNOWN_AGE
    rows = [(asked_at, 0, False, 1)]
    for place, token in zip(kept, tokens, strict=True):
        day, visit = days[place], visit_of[place]
        # Without ages, each visit counts as a day.
        waited = len(ages) - 1 - visit if day is None or now is None else max(now - day, 0)
        doublings = min(int(1 + 24 * waited).bit_length(), WAITS) - 1
        rows.append((ages[visit], doublings, newest[bins.code_of.get(token, token)] != token, counts[token]))
    return Reading(tokens, np.array(rows, np.int32).T, history.sex, len(kept) < len(last))


def _age_id(days: float | None, config: BehrtConfig) -> int:
    if days is None:
        return UNKNOWN_AGE
    months = min(max(int(days / DAYS_PER_MONTH), 0), 12 * config.max_age_years - 1)
    return FIRST_AGE + months // config.age_step_months
