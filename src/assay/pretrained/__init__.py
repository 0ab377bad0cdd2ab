"""Transfer learning: published image networks, as a transformer and as a layer."""
