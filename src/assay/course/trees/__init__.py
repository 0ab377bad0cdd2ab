"""Decision trees: ID3, drawing and pruning."""
