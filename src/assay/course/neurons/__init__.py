"""Single neurons, and the textbook's learning rules."""
