"""The stages of an attention audit, from cohort to scores."""
