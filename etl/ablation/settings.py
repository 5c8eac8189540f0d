"""The `[ablations.NAME]` section."""

from typing import Annotated, Literal

from pydantic import BeforeValidator, Field

from attendb.etl.study.base import Section


class Ablation(Section):
    """Logs which modules were active on each token, and reruns the model with each activation left out."""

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
