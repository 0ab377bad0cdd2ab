"""A run's model/ folder: writing it, and loading it safely."""
