"""Readers of what experts said, and of groupings that stand in for them."""
