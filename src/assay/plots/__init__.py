"""The theme, and the drawing functions that several topics share."""
