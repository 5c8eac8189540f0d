"""What deleting a token does to a prediction."""
