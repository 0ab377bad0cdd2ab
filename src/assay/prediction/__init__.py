"""Applying a run's model to new rows."""
