"""Scoring a model of an outcome, whatever its kind."""
