"""`assay new`, and the blend that it writes as a first model."""
