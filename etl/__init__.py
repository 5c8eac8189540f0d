"""The study file, readers, pipeline steps and releases."""
