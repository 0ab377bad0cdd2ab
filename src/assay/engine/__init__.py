"""What a step is, and the machinery that runs and caches steps."""
