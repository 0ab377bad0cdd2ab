"""Steps that show images, and what a kernel or a model makes of them."""
