"""Disclosure control: the one way by which figures leave the warehouse. `control.disclose` is the door."""

DEFAULT_FLOOR = 5
Key = tuple[str, str]
"""A unit's kind and name."""
