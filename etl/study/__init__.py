"""Reading a study file: what all sections share, and its top-level keys."""
