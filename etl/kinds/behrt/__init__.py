"""BEHRT, trained here or imported."""
