"""Releases: the disclosed tables, written in each format and switched in as a version."""
