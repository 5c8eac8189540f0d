"""Hugging Face sequence classifiers as audited models."""
