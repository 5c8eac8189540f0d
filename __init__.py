"""Audit what a clinical or biomedical model has learned, in SQL."""
