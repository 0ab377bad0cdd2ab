"""Cross-validation, scores and their intervals, and checks for leakage and overfitting."""
