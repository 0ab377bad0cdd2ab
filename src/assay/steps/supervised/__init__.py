"""Steps that fit a classifier or a regressor, and score it."""
