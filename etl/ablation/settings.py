"""The `[ablations.NAME]` section."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from attendb.etl.study.base import Section


class Ablation(Section):
    """Measures what a mi-RIM relies on: it reruns it without each source's knowledge, and without each activation."""

    model: str
    """A mi-RIM model."""
    dataset: str | None = None
    """The texts to run it on. Default: the model's own."""
    split: Literal["train", "dev", "test", "all"] = "test"
    """Which of the dataset's documents."""
    k: Annotated[list[int], BeforeValidator(lambda k: [k] if isinstance(k, int) else k)] = []
    """Which of the model's values of k. Default: all."""
    sample: int | None = Field(default=None, gt=0)
    """At most this many documents, chosen by a seeded hash of their ids."""
