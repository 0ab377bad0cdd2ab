"""Steps that add a transformer to the preprocessing pipeline."""
