"""The section of a BEHRT that is trained here."""

from dataclasses import asdict, fields, replace
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from attendb.etl.kinds.kind import MayPredictOutcome
from attendb.etl.kinds.trained import TrainedHere
from attendb.models.behrt.config import FIRST_PRESETS, PRESETS, BehrtConfig


class BehrtSettings(MayPredictOutcome, TrainedHere):
    kind: Literal["behrt"]
    """Chooses this kind of model."""
    dataset: str
    """The dataset of visits to train on."""
    preset: Literal["small", "paper"] = "small"
    """"small" reads each distinct code once, and trains on a laptop in minutes. "paper" has the published size and
    input, and wants a GPU."""
    seed: int | None = Field(default=None, ge=0, lt=2**32)
    """Seeds training alone, to compare two runs. Unset, the study's seed; the split always follows that."""
    width: int | None = Field(default=None, ge=1, le=8192)
    """Size of the embeddings and hidden states."""
    layers: int | None = Field(default=None, ge=1, le=128)
    """Encoder layers."""
    heads: int | None = Field(default=None, ge=1)
    """Attention heads in a layer; they must divide `width`."""
    feed_forward: int | None = Field(default=None, ge=1, le=65536)
    """Size of a layer's feed-forward part."""
    max_tokens: int | None = Field(default=None, ge=3, le=4096)
    """Longest input, CLS and SEP included. The newest tokens are kept."""
    age_step_months: int | None = Field(default=None, ge=1)
    """Months that share one age embedding."""
    max_age_years: int | None = Field(default=None, ge=1, le=1000)
    """Older ages count as this one."""
    dropout: float | None = Field(default=None, ge=0, lt=1)
    """Dropout on hidden states and attention in training."""
    pretrain_epochs: int | None = Field(default=None, ge=0, le=10_000)
    """Epochs of restoring masked codes, before fine-tuning."""
    mask_rate: float | None = Field(default=None, gt=0, le=1)
    """Share of the codes to restore in pre-training."""
    epochs: int | None = Field(default=None, ge=1, le=10_000)
    """The most epochs of fine-tuning. It ends sooner if the loss on dev stops falling, and keeps the best epoch.
    Unset, as many as hold a million examples, from 2 to 60."""
    visits_per_patient: int | None = Field(default=None, ge=1)
    """The most next visits that one patient gives to an epoch."""
    batch_size: int | None = Field(default=None, ge=1)
    """Histories in a training step."""
    learning_rate: float | None = Field(default=None, gt=0)
    """AdamW's learning rate."""
    weight_decay: float | None = Field(default=None, ge=0)
    """AdamW's weight decay."""

    def config(self) -> BehrtConfig:
        return replace(PRESETS[self.preset], **self._chosen())

    def in_first_format(self) -> dict[str, object]:
        """What a warehouse of format 0001 knows this model by."""
        settings = asdict(FIRST_PRESETS[self.preset]) | self._chosen()
        return {name: value for name, value in settings.items() if name != "compact"}

    def _chosen(self) -> dict[str, Any]:
        return self.model_dump(include={field.name for field in fields(BehrtConfig)}, exclude_none=True)

    @model_validator(mode="after")
    def _heads_divide_width(self) -> Self:
        config = self.config()
        if config.width % config.heads:
            raise ValueError(f"{config.heads} heads do not divide a width of {config.width}; change either")
        return self
