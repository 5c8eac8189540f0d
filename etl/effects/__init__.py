"""The effect graph: which links a model learned, missed or made up."""
