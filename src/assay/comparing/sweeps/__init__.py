"""Sweeps: one experiment run with several values of its settings."""
