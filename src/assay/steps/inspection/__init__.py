"""Steps that show what a fitted model has learned."""
