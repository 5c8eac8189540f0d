"""BEHRT's hyper-parameters. `attendb.etl.kinds.behrt.settings` says what each one means."""

from dataclasses import dataclass


@dataclass(frozen=True)
class BehrtConfig:
    width: int = 64
    layers: int = 2
    heads: int = 4
    feed_forward: int = 128
    max_tokens: int = 100
    age_step_months: int = 12
    max_age_years: int = 110
    dropout: float = 0.0
    pretrain_epochs: int = 20
    mask_rate: float = 0.25
    epochs: int = 8
    visits_per_patient: int = 5
    batch_size: int = 64
    learning_rate: float = 2e-3
    weight_decay: float = 0.01


PRESETS = {
    "small": BehrtConfig(),
    "paper": BehrtConfig(
        width=288,
        layers=6,
        heads=12,
        feed_forward=512,
        age_step_months=1,
        dropout=0.1,
        pretrain_epochs=10,
        mask_rate=0.15,
        epochs=10,
        visits_per_patient=1,
        batch_size=256,
        learning_rate=3e-4,
    ),
}
