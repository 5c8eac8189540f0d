"""Predicting an outcome, such as a readmission, from what is known at a given time."""
