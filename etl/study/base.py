"""What every section of a study file shares: strict keys, paths relative to the file, splits."""

from pathlib import Path
from typing import Annotated, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationInfo, model_validator


def _beside_study(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path.cwd()
    return folder / path.expanduser()


StudyPath = Annotated[Path, Field(strict=False), AfterValidator(_beside_study)]
"""A path as typed in the study, made absolute against the study's folder."""


class Section(BaseModel):
    """A table of the study file. The docstring under each field is its entry in the manual."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, strict=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


class Split(Section):
    """Shares of the pathways. A seeded hash of its id places each one, so new data moves nobody."""

    train: float = Field(default=0.7, gt=0, le=1)
    """Share to train on."""
    dev: float = Field(default=0.1, ge=0, lt=1)
    """Share that picks the best epoch."""
    test: float = Field(default=0.2, ge=0, lt=1)
    """Share held out."""

    @model_validator(mode="after")
    def _sums_to_one(self) -> Self:
        total = self.train + self.dev + self.test
        if abs(total - 1) > 1e-6:
            raise ValueError(f"train, dev and test add up to {total:g}; make them add up to 1")
        return self
