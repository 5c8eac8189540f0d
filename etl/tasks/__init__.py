"""What a model is asked about a dataset: cohorts, splits, labels and scores."""
