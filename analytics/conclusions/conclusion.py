"""One thing that a reviewer must know about a model."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Literal, get_args

Severity = Literal["problem", "question", "fine"]


@dataclass(frozen=True)
class Conclusion:
    severity: Severity
    sentence: str
    advice: str | None = None
    subject: str | None = None
    evidence: tuple[str, str] | None = None
    """The kind and name of the unit whose figures it rests on, unless that is the model."""


Conclusions = Iterator[Conclusion]
problem, question, fine = (partial(Conclusion, severity) for severity in get_args(Severity))
