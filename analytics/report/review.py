"""What the study file tells a review, beside the results."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Review:
    description: str | None = None
    intended_use: str | None = None
    limits: str | None = None
    max_patient_drop: float | None = None
    """None if the study has no checks."""
    required: Sequence[tuple[str, bool]] = ()
    """Each query of the checks, and whether it passes. Only the private page quotes them."""
    last_run: str | None = None
    """How the last run ended, unless the page is made by a run."""
    target_labels: Mapping[str, str] = field(default_factory=dict)
