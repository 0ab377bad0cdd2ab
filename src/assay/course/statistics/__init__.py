"""Hypothesis tests, density estimation and curve fitting."""
