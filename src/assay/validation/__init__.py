"""Judging a model on rows that it did not learn from."""
