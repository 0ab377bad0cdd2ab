"""Steps that show images, convolve them and classify them."""
