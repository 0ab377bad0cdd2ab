"""Comparing runs: verdicts, sweeps and the index page."""
