"""`python -m attendb`."""

from attendb.cli import main

main()
