"""Run folders, their reports and their comparison."""
