"""Steps that describe and plot a table."""
