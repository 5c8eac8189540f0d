"""The effect graph's statistics: whether the data bears out a model's links, and their scores against references."""
