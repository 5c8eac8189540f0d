"""How well a model tells an audit's cases from its controls."""
