"""Keep what changed from one run to the next."""

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    pass
