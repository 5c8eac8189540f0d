"""Keep what a mi-RIM model relies on, for each seed."""

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    pass
