"""Keep events of every kind, outcomes and their scores."""

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    pass
