"""mi-RIM as a kind of model."""
