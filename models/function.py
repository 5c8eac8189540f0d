"""Models of an outcome that are no more than a way to ask: a user's plain function, and a variant of another model."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from attendb.errors import InputError
from attendb.models.abilities import Answers, Askable
from attendb.models.history import History

LARGEST_LOGIT = 40.0  # stands for a probability of exactly 0 or 1


@dataclass
class PlainFunction(Askable):
    function: Callable[[list[Any]], Any]
    """From a list of histories to their probabilities."""
    key: str
    labels: Sequence[str]

    def ask(self, items: Sequence[History | str]) -> Answers:
        given = self.function(list(items))
        try:
            p = np.array(given, np.float64)
        except (TypeError, ValueError):
            raise InputError(f"{self.key}: the function must return numbers, one for each history.") from None
        if p.shape not in ((len(items),), (len(items), 1)):
            raise InputError(
                f"{self.key}: the function returned the shape {p.shape} for {len(items):,} histories. Return one "
                "probability for each, such as predict_proba(x)[:, 1]."
            )
        if not ((p >= 0) & (p <= 1)).all():
            fault = "NaN" if np.isnan(p).any() else "a number outside 0 to 1"
            raise InputError(f"{self.key}: the function returned {fault}. Return probabilities.")
        with np.errstate(divide="ignore"):
            logits = np.nan_to_num(np.log(p) - np.log1p(-p), posinf=LARGEST_LOGIT, neginf=-LARGEST_LOGIT)
        events = _events(items)
        return Answers(logits.reshape(-1, 1), np.zeros(len(items), bool), events, 0 * events, events)


class Variant:
    """`inner`, which is never shown the codes `hidden`. A lab's code stands for its bins and results too."""

    def __init__(self, inner: Askable, outcome: str, hidden: Collection[str]) -> None:
        self.inner, self.hidden = inner, frozenset(hidden)
        self.labels: Sequence[str] = [outcome]
        self.multi_label, self.rates, self.exclusive = inner.multi_label, inner.rates, inner.exclusive
        self._prefixes = tuple(f"{code}//" for code in hidden)

    def binned(self, history: History) -> History:
        return self._shown(self.inner.binned(self._shown(history)))

    def _shown(self, history: History) -> History:
        hidden, prefixes = self.hidden, self._prefixes
        marks = [[x not in hidden and not x.startswith(prefixes) for x in visit] for visit in history.visits]
        return history if all(map(all, marks)) else history.keeping(marks)

    def ask(self, items: Sequence[History | str]) -> Answers:
        answers = self.inner.ask([self.binned(x) for x in items if isinstance(x, History)])
        return replace(answers, n_events=_events(items))


def _events(items: Sequence[History | str]) -> Any:
    return np.array([sum(map(len, x.visits)) for x in items if isinstance(x, History)], np.int64)
