"""Running a model on the cases that are pending, and storing what it attended to."""
